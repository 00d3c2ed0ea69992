// Arrays to slice and to sum up, and references.
#include <array>
#include <cmath>
#include <complex>
#include <vector>

typedef double Real;

struct Particle {
    char kind;
    float mass;
};

struct Mesh {
    int cells;
    Real field[200000];
};

static Mesh mesh = {7, {1.5}};

static Real &middle(Real *u) { return u[1]; }

static int solve(Real *u, int n, Real &dt, const Particle &first, std::vector<Real> &v)
{
    short grid[2][3] = {{1, 2, 3}, {4, -5, 6}};
    unsigned char bytes[2] = {200, 100};
    std::array<long, 3> counts = {10000000000, 2, 3};
    std::complex<float> waves[2] = {{3, 4}, {0, 1}};
    std::vector<Particle> particles = {{'a', 1}, {'b', 2}, {'c', 6}};
    std::vector<int> none;
    long double wide[2] = {1, 2};
    return middle(u) + mesh.cells; // @solve
}

int main()
{
    std::vector<Real> v(1000000, 2);
    v[5] = -1;
    v[700000] = v[900000] = NAN;
    v[800000] = INFINITY;
    Real dt = 0.5;
    Particle first = {'p', 2.5};
    return solve(v.data(), v.size(), dt, first, v);
}
