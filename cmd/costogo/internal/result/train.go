package result

// A Training is what train prints.
type Training struct {
	Output     string       `json:"output"`
	Iterations int          `json:"iterations"`
	Residual   float64      `json:"residual"`
	Box        [][2]float64 `json:"box"`
	Seconds    float64      `json:"seconds"`
}
