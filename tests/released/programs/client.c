/* A user's C program, written against release f8eb918. It is never edited. It prints the layout of
 * the interface's structs and the values of its constants, and then what it computes. */

#include <spillway/spillway.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 6, COLUMNS = 5 };

static void check(int status) {
  if (status == SPILLWAY_OK) return;
  fprintf(stderr, "%s\n", spillway_error());
  exit(1);
}

static void print_layout(void) {
  printf("box %zu %zu\n", sizeof(spillway_box), offsetof(spillway_box, hi));
  printf("access %zu %zu %zu %zu %zu\n", sizeof(spillway_access), offsetof(spillway_access, mode),
         offsetof(spillway_access, reach), offsetof(spillway_access, edges),
         offsetof(spillway_access, constants));
  printf("tile %zu %zu %zu %zu %zu %zu %zu %zu %zu\n", sizeof(spillway_tile),
         offsetof(spillway_tile, owned), offsetof(spillway_tile, stride),
         offsetof(spillway_tile, cells), offsetof(spillway_tile, reach),
         offsetof(spillway_tile, stream), offsetof(spillway_tile, workspace),
         offsetof(spillway_tile, sums), offsetof(spillway_tile, context));
  printf("kernel %zu %zu %zu %zu %zu %zu %zu\n", sizeof(spillway_kernel),
         offsetof(spillway_kernel, on_gpu), offsetof(spillway_kernel, context),
         offsetof(spillway_kernel, context_bytes), offsetof(spillway_kernel, workspace_per_cell),
         offsetof(spillway_kernel, workspace_margin), offsetof(spillway_kernel, sums));
  printf("statuses %d %d %d %d %d %d\n", SPILLWAY_OK, SPILLWAY_OTHER_ERROR, SPILLWAY_USAGE_ERROR,
         SPILLWAY_FILE_ERROR, SPILLWAY_BUDGET_ERROR, SPILLWAY_DEVICE_ERROR);
  printf("types %d %d %d %d %d\n", SPILLWAY_FLOAT32, SPILLWAY_FLOAT64, SPILLWAY_INT32,
         SPILLWAY_INT64, SPILLWAY_UINT8);
  printf("modes %d %d %d\n", SPILLWAY_READ, SPILLWAY_WRITE, SPILLWAY_UPDATE);
  printf("edges %d %d %d %d %d\n", SPILLWAY_PERIODIC, SPILLWAY_CLAMP, SPILLWAY_MIRROR,
         SPILLWAY_SYMMETRIC, SPILLWAY_CONSTANT);
}

/* Each cell becomes the one above it, plus the context's number times the one to its right. */
static int shift(const spillway_tile* tile) {
  const double* old = tile->cells[0];
  double* next = tile->cells[1];
  for (int64_t i = 0; i < tile->box.hi[0] - tile->box.lo[0]; ++i) {
    for (int64_t j = 0; j < tile->box.hi[1] - tile->box.lo[1]; ++j) {
      const int64_t at = i * tile->stride[0] + j;
      next[at] = old[at - tile->stride[0]] + *(const double*)tile->context * old[at + 1];
    }
  }
  return 0;
}

static double reduced(int (*reduce)(const spillway_array*, spillway_future**),
                      const spillway_array* array) {
  spillway_future* future = NULL;
  double result = 0;
  check(reduce(array, &future));
  check(spillway_get(future, 1, &result));
  return result;
}

int main(int argc, char** argv) {
  const int64_t shape[2] = {ROWS, COLUMNS};
  const double factor = 2;
  double cells[ROWS * COLUMNS];
  double dot = 0;
  int rank = 0;
  spillway_runtime* runtime = NULL;
  spillway_array* u = NULL;
  spillway_array* loaded = NULL;
  spillway_future* future = NULL;
  spillway_box domain;
  spillway_box owned;

  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) print_layout();
  for (int i = 0; i < ROWS * COLUMNS; ++i) cells[i] = i;
  check(spillway_start(MPI_COMM_WORLD, "--device cpu --threads 1", &runtime));
  check(spillway_create(runtime, SPILLWAY_FLOAT64, 2, shape, NULL, &u));
  check(spillway_boxes(u, &domain, &owned));
  check(spillway_import(u, cells, &owned, &domain));

  const spillway_access accesses[2] = {
      {u,
       SPILLWAY_READ,
       1,
       {{SPILLWAY_PERIODIC, SPILLWAY_PERIODIC}, {SPILLWAY_CLAMP, SPILLWAY_CONSTANT}, {0, 0}},
       {{0, 0}, {0, -1}, {0, 0}}},
      {u, SPILLWAY_WRITE, 0, {{0, 0}, {0, 0}, {0, 0}}, {{0, 0}, {0, 0}, {0, 0}}}};
  const spillway_kernel kernel = {shift, NULL, &factor, sizeof(factor), 0, 0, 0};
  check(spillway_for_each_tile("shift", 2, accesses, &kernel, NULL, NULL));
  check(spillway_save(u, "c.npy", 1, NULL));
  check(spillway_load(runtime, SPILLWAY_FLOAT64, 2, "c.npy", NULL, NULL, &loaded));
  check(spillway_dot(u, loaded, &future));
  check(spillway_get(future, 1, &dot));
  check(spillway_fetch(loaded, &domain, NULL, cells));
  const double sum = reduced(spillway_sum, u);
  const double least = reduced(spillway_min, u);
  const double most = reduced(spillway_max, u);
  const int refusal = spillway_save(u, "c.npy", 0, NULL);
  if (rank == 0) {
    printf("results %g %g %g %g %g\n", sum, least, most, dot, cells[7]);
    printf("refusal %d gpu %d\n", refusal, spillway_gpu(runtime));
  }
  spillway_destroy(loaded);
  spillway_destroy(u);
  check(spillway_wait(runtime));
  check(spillway_finish(runtime));
  MPI_Finalize();
  return 0;
}
