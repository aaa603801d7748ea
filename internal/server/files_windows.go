package server

import "math"

func mostFiles() uint64 { return math.MaxUint64 }
