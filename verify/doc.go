// Package verify tests solutions, and the theorems of generalized policy iteration.
//
//   - [Theorems] runs generalized policy iteration on a problem, and checks each
//     assumption, lemma and theorem of Liu, Wei and Yan (2015) on its iterates.
//   - [Audit] checks a finished solution: its Bellman residual, its agreement with
//     the Riccati solution, and the true cost of its closed loop.
//   - [DARE] solves the discrete algebraic Riccati equation.
//   - [Simulate] runs the true plant in closed loop.
//   - [Compare] grades another solver against a solution, and [Require] does so in a test.
//
// Numbers in brackets are the equations of that paper.
package verify
