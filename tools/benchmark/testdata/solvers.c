/* Numeric solvers: dense, sparse, iterative, stochastic and combinatorial. */
#include <math.h>
#include <stdio.h>

#define KERNEL __attribute__((noinline)) static
enum { ORDER = 220, UNKNOWNS = 40000, BANDS = 7, CITIES = 130, LEVELS = 600 };

static double matrix[ORDER][ORDER];
static double entry[UNKNOWNS][BANDS], guess[UNKNOWNS], image[UNKNOWNS];
static int column[UNKNOWNS][BANDS];
static float distance[CITIES][CITIES];

KERNEL double factorize(void) {
  for (int i = 0; i < ORDER; i++)
    for (int j = 0; j < ORDER; j++) matrix[i][j] = (i == j ? ORDER : 0) + (i * 7 + j * 3) % 11;
  for (int pivot = 0; pivot < ORDER; pivot++)
    for (int i = pivot + 1; i < ORDER; i++) {
      double factor = matrix[i][pivot] /= matrix[pivot][pivot];
      for (int j = pivot + 1; j < ORDER; j++) matrix[i][j] -= factor * matrix[pivot][j];
    }
  return matrix[ORDER - 1][ORDER - 1];
}

KERNEL double iterate_sparse(void) {
  double norm = 0;
  for (int i = 0; i < UNKNOWNS; i++) {
    double sum = 0;
    for (int k = 0; k < BANDS; k++) sum += entry[i][k] * guess[column[i][k]];
    image[i] = sum, norm += sum * sum;
  }
  for (int i = 0; i < UNKNOWNS; i++) guess[i] = image[i] / sqrt(norm);
  return norm;
}

KERNEL long escape(int side) {
  long steps = 0;
  for (int row = 0; row < side; row++)
    for (int at = 0; at < side; at++) {
      double re = 0, im = 0, c_re = 2.5 * at / side - 2, c_im = 2.0 * row / side - 1;
      for (int n = 0; n < 200 && re * re + im * im < 4; n++, steps++) {
        double next = re * re - im * im + c_re;
        im = 2 * re * im + c_im, re = next;
      }
    }
  return steps;
}

KERNEL double walk(unsigned seed) {
  double paid = 0;
  for (int path = 0; path < 1500; path++) {
    double price = 1;
    for (int level = 0; level < LEVELS && price > 0.8; level++) {
      seed = seed * 1664525 + 1013904223;
      price *= 1 + ((seed >> 8) * 0x1p-24 - 0.5) * 0.02;
    }
    if (price > 1) paid += price - 1;
  }
  return paid;
}

KERNEL float shorten(void) {
  for (int i = 0; i < CITIES; i++)
    for (int j = 0; j < CITIES; j++) distance[i][j] = (float)(1 + (i * 31 + j * 17) % 101);
  for (int via = 0; via < CITIES; via++)
    for (int i = 0; i < CITIES; i++)
      for (int j = 0; j < CITIES; j++)
        if (distance[i][via] + distance[via][j] < distance[i][j]) distance[i][j] = distance[i][via] + distance[via][j];
  return distance[3][5];
}

int main(void) {
  for (int i = 0; i < UNKNOWNS; i++) {
    guess[i] = 1;
    for (int k = 0; k < BANDS; k++) entry[i][k] = 1 + (i + k) % 3, column[i][k] = (i + k * k * 97) % UNKNOWNS;
  }
  double sum = 0;
  for (int round = 0; round < 20; round++) {
    sum += factorize() + (double)escape(150 + round) + walk(round) + shorten();
    for (int i = 0; i < 6; i++) sum += iterate_sparse();
  }
  printf("%g\n", sum);
}
