/* Numeric kernels that differ in what limits them: square roots, arithmetic, bandwidth, and a chain of additions. */
#include <math.h>
#include <stdio.h>

#define KERNEL __attribute__((noinline)) static
enum { BODIES = 96, ORDER = 160, SIDE = 700, POINTS = 4096 };

static double position[BODIES][3], velocity[BODIES][3];
static double a[ORDER][ORDER], b[ORDER][ORDER], c[ORDER][ORDER];
static double grid[2][SIDE][SIDE];
static double re[POINTS], im[POINTS];

KERNEL void attract(void) {
  for (int i = 0; i < BODIES; i++)
    for (int j = 0; j < BODIES; j++) {
      double d[3], squared = 0.01;
      for (int k = 0; k < 3; k++) d[k] = position[j][k] - position[i][k], squared += d[k] * d[k];
      for (int k = 0; k < 3; k++) velocity[i][k] += d[k] / (squared * sqrt(squared));
    }
  for (int i = 0; i < BODIES; i++)
    for (int k = 0; k < 3; k++) position[i][k] += 1e-4 * velocity[i][k];
}

KERNEL void multiply(void) {
  for (int i = 0; i < ORDER; i++)
    for (int k = 0; k < ORDER; k++)
      for (int j = 0; j < ORDER; j++) c[i][j] += a[i][k] * b[k][j];
}

KERNEL void relax(double to[SIDE][SIDE], double from[SIDE][SIDE]) {
  for (int i = 1; i < SIDE - 1; i++)
    for (int j = 1; j < SIDE - 1; j++) to[i][j] = (from[i - 1][j] + from[i + 1][j] + from[i][j - 1] + from[i][j + 1]) / 4;
}

KERNEL void transform(void) {
  for (int half = POINTS / 2; half > 0; half /= 2) {
    double step_re = cos(M_PI / half), step_im = -sin(M_PI / half);
    for (int start = 0; start < POINTS; start += 2 * half) {
      double w_re = M_SQRT1_2, w_im = 0;
      for (int i = start; i < start + half; i++) {
        double d_re = re[i] - re[i + half], d_im = im[i] - im[i + half], turned = w_re * step_re - w_im * step_im;
        re[i] = (re[i] + re[i + half]) * M_SQRT1_2, im[i] = (im[i] + im[i + half]) * M_SQRT1_2;
        re[i + half] = d_re * w_re - d_im * w_im, im[i + half] = d_re * w_im + d_im * w_re;
        w_im = w_re * step_im + w_im * step_re, w_re = turned;
      }
    }
  }
}

KERNEL double integrate(int steps) {
  double sum = 0;
  for (int i = 0; i < steps; i++) sum += 4 / (1 + (i + 0.5) / steps * (i + 0.5) / steps);
  return sum / steps;
}

int main(void) {
  for (int i = 0; i < 3 * BODIES; i++) position[i / 3][i % 3] = sin(i);
  for (int i = 0; i < ORDER * ORDER; i++) a[i / ORDER][i % ORDER] = b[i % ORDER][i / ORDER] = i % 7;
  for (int i = 0; i < SIDE * SIDE; i++) grid[0][i / SIDE][i % SIDE] = 1 + i % 13;
  for (int i = 0; i < POINTS; i++) re[i] = i % 5;
  double sum = 0;
  for (int round = 0; round < 12; round++) {
    for (int i = 0; i < 20; i++) attract();
    multiply();
    relax(grid[1], grid[0]), relax(grid[0], grid[1]);
    for (int i = 0; i < 30; i++) transform();
    sum += integrate(600000 + round);
  }
  printf("%g\n", sum + position[0][0] + c[1][1] + grid[0][9][9] + re[1]);
}
