CC = mpicc
CXX = g++
FC = gfortran
CPPFLAGS = -Iinclude -DGREETING='"warm"'

heat: src/main.o libheat.a
	$(CC) -o $@ $^ -lstdc++ -lgfortran

libheat.a: src/relax.o src/energy.o
	$(AR) rcs $@ $^

%.o: %.f90
	$(FC) $(FFLAGS) -c -o $@ $<
