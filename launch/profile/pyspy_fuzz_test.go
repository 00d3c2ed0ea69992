package profile

import "testing"

func FuzzPySpy(f *testing.F) {
	fuzz(f, "py-spy.0.txt", "# slipway py-spy 1\n# slipway rate 100 idle native\n"+
		"process 7:\"python -c a\nb\";thread (7): MainThread;<module> (a.py:3);Barrier (mpi4py/MPI.so);0x1f (libc.so) 5\n"+
		"thread (8);f (<string>:1) 2\n# slipway note: late\n# slipway end\n")
}
