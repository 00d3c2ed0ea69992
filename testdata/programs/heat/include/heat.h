#ifdef __cplusplus
extern "C" {
#endif
double relax(int cells, int sweeps);
double energy(int cells);
#ifdef __cplusplus
}
#endif
