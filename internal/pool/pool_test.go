package pool

import (
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestEveryTaskRunsOnce(t *testing.T) {
	for _, size := range []int{0, 1, 2, 7} {
		pool := New(size)
		if size == 0 && pool.Size() != runtime.GOMAXPROCS(0) {
			t.Errorf("the default size is %d", pool.Size())
		}
		busy := make([]atomic.Bool, pool.Size())
		for n := range 200 {
			runs := make([]int, n) // not atomic: For must publish what its tasks wrote
			pool.For(n, func(member, i int) {
				if busy[member].Swap(true) {
					t.Errorf("member %d runs two tasks at once", member)
				}
				runs[i]++
				busy[member].Store(false)
			})
			for i, count := range runs {
				if count != 1 {
					t.Fatalf("%d members ran task %d of %d %d times", size, i, n, count)
				}
			}
		}
		pool.Close()
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until", what)
		}
	}
}

func TestHelpersSleepWakeAndEnd(t *testing.T) {
	const size = 4
	before, pool := runtime.NumGoroutine(), New(size)
	for range 3 {
		eventually(t, "the helpers sleep", func() bool { return pool.asleep.Load() >= size-1 })
		var all sync.WaitGroup // opens only if every member holds a task
		all.Add(size)
		pool.For(size, func(int, int) { all.Done(); all.Wait() })
	}
	pool.Close()
	eventually(t, "the helpers end", func() bool { return runtime.NumGoroutine() <= before })
}

func TestStagesRunInOrder(t *testing.T) {
	sizes := []int{1, 40, 0, 3, 100, 8, 8, 2, 64}
	for _, members := range []int{1, 2, 7} {
		pool := New(members)
		for range 200 {
			done := make([][]int, len(sizes)) // not atomic, so that the race detector sees a missing barrier
			for stage, size := range sizes {
				done[stage] = make([]int, size)
			}
			pool.Stages(sizes, 2, func(_, stage, i int) {
				for _, earlier := range done[:stage] {
					if slices.Contains(earlier, 0) {
						t.Errorf("stage %d began before an earlier one ended", stage)
					}
				}
				done[stage][i]++
			})
			if all := slices.Concat(done...); slices.Min(all) != 1 || slices.Max(all) != 1 {
				t.Fatalf("with %d members the tasks ran %v times", members, done)
			}
		}
		pool.Close()
	}
}

// endOf runs f in a goroutine of its own, and says how that ended.
func endOf(f func()) string {
	end := make(chan string)
	go func() {
		how := "exit"
		defer func() {
			if value := recover(); value != nil {
				how = fmt.Sprint("panic: ", value)
			}
			end <- how
		}()
		f()
		how = "return"
	}()
	return <-end
}

func TestAPanicOrExitOfAnyMemberReachesTheCaller(t *testing.T) {
	for want, fail := range map[string]func(){"panic: boom": func() { panic("boom") }, "exit": runtime.Goexit} {
		for culprit := range 2 {
			for _, staged := range []bool{false, true} {
				var begun, running atomic.Int32
				body := func(member int) {
					running.Add(1)
					defer running.Add(-1)
					for begun.Add(1); begun.Load() < 2; { // until each member has a task
						runtime.Gosched()
					}
					if member == culprit {
						fail()
					}
				}
				pool := New(2)
				got := endOf(func() {
					if staged {
						pool.Stages([]int{8, 8, 8}, 1, func(member, _, _ int) { body(member) })
					} else {
						pool.For(100, func(member, _ int) { body(member) })
					}
				})
				pool.Close()
				if got != want || running.Load() != 0 {
					t.Errorf("member %d, staged %v: %s with %d tasks running, want %s", culprit, staged, got, running.Load(), want)
				}
			}
		}
	}
}
