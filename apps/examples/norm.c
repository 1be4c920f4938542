/* The length of the vector in a .npy or HDF5 file, from C: norm FILE
 *   mpicc norm.c $(pkg-config --cflags --libs spillway) -lm -o norm */

#include <math.h>
#include <spillway/spillway.h>
#include <stdio.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  spillway_runtime* runtime = NULL;
  spillway_array* x = NULL;
  spillway_future* future = NULL;
  double squares = 0;
  int failed = spillway_start(MPI_COMM_WORLD, NULL, &runtime) ||
               spillway_load(runtime, SPILLWAY_FLOAT64, 1, argv[1], NULL, NULL, &x) ||
               spillway_dot(x, x, &future) || spillway_get(future, 1, &squares);
  if (rank == 0 && failed) fprintf(stderr, "error: %s\n", spillway_error());
  if (rank == 0 && !failed) printf("%.17g\n", sqrt(squares));
  spillway_destroy(x);
  failed |= spillway_finish(runtime) != SPILLWAY_OK;
  MPI_Finalize();
  return failed;
}
