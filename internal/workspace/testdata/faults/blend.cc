// Needs AVX in an inlined intrinsic, or in a function's first instruction.
#include <immintrin.h>

float weights[8], mixed[8];

__attribute__((noinline)) void blend(float* out, const float* in) {
  _mm256_storeu_ps(out, _mm256_add_ps(_mm256_loadu_ps(in), _mm256_loadu_ps(out)));
}

volatile int rounds;

__attribute__((noinline)) void mix() {
  blend(mixed, weights);
  rounds = 1;
}

#ifndef LIBRARY
int main() { mix(); return rounds; }
#endif
