/* A wave on a string. With an argument, it reads memory that it has freed. */
#include <stdio.h>
#include <stdlib.h>

enum { POINTS = 2000, STEPS = 200 };

static void accelerate(const double *height, double *speed) {
  for (int i = 1; i < POINTS - 1; i++)
    speed[i] += 0.25 * (height[i - 1] - 2 * height[i] + height[i + 1]);
}

static void move(double *height, const double *speed) {
  for (int i = 1; i < POINTS - 1; i++)
    height[i] += speed[i];
}

int main(int argc, char **argv) {
  double *height = calloc(POINTS, sizeof(double));
  double *speed = calloc(POINTS, sizeof(double));
  height[POINTS / 2] = 1;
  for (int step = 0; step < STEPS; step++) {
    accelerate(height, speed);
    move(height, speed);
  }
  printf("the middle is at %.3f\n", height[POINTS / 2]);
  free(speed);
  if (argc > 1) printf("%s: %.3f\n", argv[1], speed[1]);
  free(height);
  return 0;
}
