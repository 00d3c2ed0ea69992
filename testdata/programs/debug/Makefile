# As optimised as a real project, so that only a debug build can be stepped through.
CC = mpicc
CFLAGS = -O2

ranks: ranks.c libtwice.so
	$(CC) $(CFLAGS) -o $@ ranks.c -L. -ltwice -Wl,-rpath,'$$ORIGIN'

libtwice.so: libtwice.c
	$(CC) $(CFLAGS) -shared -fPIC -o $@ libtwice.c
