/* Spillway for C and Fortran: arrays, files, reductions, and your own kernels on tiles.
 *
 * The contract is that of the C++ library. Every call is collective, with the same arguments on
 * every rank but for flags, local cells and places for results. Arrays are in C order and positions
 * count from 0. A call that returns an int returns a spillway_status, the same on every rank, and
 * on failure leaves its results as they were. Pointers marked "or NULL" are optional. */

#ifndef SPILLWAY_SPILLWAY_H
#define SPILLWAY_SPILLWAY_H

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spillway_runtime spillway_runtime;
typedef struct spillway_array spillway_array;
typedef struct spillway_future spillway_future;

enum spillway_status {
  SPILLWAY_OK,
  SPILLWAY_OTHER_ERROR,
  SPILLWAY_USAGE_ERROR,
  SPILLWAY_FILE_ERROR,
  SPILLWAY_BUDGET_ERROR,
  SPILLWAY_DEVICE_ERROR
};

/* The text of this thread's last failure. It lasts until the next. */
const char* spillway_error(void);

/* Runtime. MPI must be running. `flags` is as on a command line, with double quotes round a value
 * that has spaces: "--device-memory 8GiB"; or NULL. */
int spillway_start(MPI_Comm communicator, const char* flags, spillway_runtime** runtime);
int spillway_start_fortran(MPI_Fint communicator, const char* flags, spillway_runtime** runtime);

/* The CUDA device number of this rank, or -1 on the CPU device. */
int spillway_gpu(const spillway_runtime* runtime);

/* Runs everything recorded so far. */
int spillway_wait(spillway_runtime* runtime);

/* Runs what is recorded and frees the runtime, also if that fails. */
int spillway_finish(spillway_runtime* runtime);

/* Arrays. */
enum spillway_type {
  SPILLWAY_FLOAT32,
  SPILLWAY_FLOAT64,
  SPILLWAY_INT32,
  SPILLWAY_INT64,
  SPILLWAY_UINT8
};

/* The cells from `lo` up to, but not including, `hi`. Axes that the array lacks are ignored. */
typedef struct spillway_box {
  int64_t lo[3];
  int64_t hi[3];
} spillway_box;

/* An array of zeros with 1 to 3 axes. `ranks` gives the number of ranks along each, where 0 leaves
 * it to the library; or NULL. */
int spillway_create(spillway_runtime* runtime, int type, int axes, const int64_t* shape,
                    const int* ranks, spillway_array** array);

/* Frees an array, or NULL. Contents that no array and no recorded launch refers to are not stored.
 */
void spillway_destroy(spillway_array* array);

/* All the array's cells, and those that this rank stores; each or NULL. */
int spillway_boxes(const spillway_array* array, spillway_box* domain, spillway_box* owned);

/* To and from your own memory, on the host or on this rank's GPU. `cells` holds the box `stored`,
 * or NULL for `box`; a rank with no cells may pass NULL for all three. The boxes of an import hold
 * each cell once; those of an export are free. */
int spillway_import(spillway_array* array, const void* cells, const spillway_box* box,
                    const spillway_box* stored);
int spillway_export(const spillway_array* array, void* cells, const spillway_box* box,
                    const spillway_box* stored);

/* Copies the cells of `box` to host memory on every rank: along each axis every `step`th; or NULL.
 * A rank that does not want them passes NULL for `cells`.
 */
int spillway_fetch(const spillway_array* array, const spillway_box* box, const int64_t* step,
                   void* cells);

/* Files. `dataset` names one of an HDF5 file; or NULL. `ranks` is as for spillway_create. */
int spillway_load(spillway_runtime* runtime, int type, int axes, const char* path,
                  const char* dataset, const int* ranks, spillway_array** array);
int spillway_load_raw(spillway_runtime* runtime, int type, int axes, const int64_t* shape,
                      const char* path, const int* ranks, spillway_array** array);

/* Writes .npy, .h5 or .raw, by the name. An existing file is kept unless `replace` is not 0. With a
 * `future` the save rides along in a pass, and the file is safe once that has been got; or NULL. */
int spillway_save(const spillway_array* array, const char* path, int replace,
                  spillway_future** future);

/* Reductions, whose bits do not depend on ranks or tiles. A dot product takes two arrays of one
 * floating-point type, and multiplies in double precision. */
int spillway_sum(const spillway_array* array, spillway_future** future);
int spillway_min(const spillway_array* array, spillway_future** future);
int spillway_max(const spillway_array* array, spillway_future** future);
int spillway_dot(const spillway_array* a, const spillway_array* b, spillway_future** future);

/* These run what a future needs, store its `count` results unless the place is NULL, and free it,
 * also on failure. A reduction has one result and a save none. The second is for the reductions of
 * integers. */
int spillway_get(spillway_future* future, int count, double* results);
int spillway_get_integer(spillway_future* future, int64_t* result);

/* Frees a future, or NULL, without running anything. */
void spillway_forget(spillway_future* future);

/* Your own kernels. */
enum spillway_mode { SPILLWAY_READ, SPILLWAY_WRITE, SPILLWAY_UPDATE };
enum spillway_edge {
  SPILLWAY_PERIODIC,
  SPILLWAY_CLAMP,
  SPILLWAY_MIRROR,
  SPILLWAY_SYMMETRIC,
  SPILLWAY_CONSTANT
};
enum { SPILLWAY_MAX_ACCESSES = 32 };

/* A read may reach up to 32 cells along all axes at once. It then has a rule for each face, by axis
 * and side, and a value where that rule is SPILLWAY_CONSTANT. One array may be both read and
 * written: the read sees the old values. */
typedef struct spillway_access {
  spillway_array* array;
  int mode;
  int reach;
  int edges[3][2];
  double constants[3][2];
} spillway_access;

/* The cell (i, j, k) of access n is at cells[n] + (i - box.lo[0]) * stride[0] + ..., counted in
 * cells. It is there for the box grown by reach[n]. */
typedef struct spillway_tile {
  spillway_box box;   /* The cells to compute. */
  spillway_box owned; /* Those of them to count in `sums`. */
  int64_t stride[3];
  void* cells[SPILLWAY_MAX_ACCESSES];
  int reach[SPILLWAY_MAX_ACCESSES];
  void* stream; /* A cudaStream_t, for all the work on a GPU. */
  void* workspace;
  double* sums;
  const void* context;
} spillway_tile;

/* Returns 0, or else ends the run with an error. It is called later, perhaps on another thread and
 * more than once for a cell, and calls neither Spillway nor MPI. */
typedef int (*spillway_callback)(const spillway_tile* tile);

/* Zeros stand for what is not wanted. A device without a callback is refused by name. */
typedef struct spillway_kernel {
  spillway_callback on_cpu;
  spillway_callback on_gpu; /* It runs on the host, and its tile's pointers are to the GPU. */
  const void* context;      /* So many bytes are copied now, for the callbacks. */
  size_t context_bytes;
  size_t workspace_per_cell; /* Bytes, for the tile grown by the margin. */
  int workspace_margin;
  int sums; /* So many doubles start as zeros, and are added up over the ranks. */
} spillway_kernel;

/* Records a launch over `box`; or NULL, for the first array that it writes or updates. `future` is
 * for its sums, and NULL without them. */
int spillway_for_each_tile(const char* name, int count, const spillway_access* accesses,
                           const spillway_kernel* kernel, const spillway_box* box,
                           spillway_future** future);

/* The same, but its tiles may be cut along axis 1 instead of axis 0. Arrays whose planes are too
 * large for the device can then stream. */
int spillway_for_each_tile_any_axis(const char* name, int count, const spillway_access* accesses,
                                    const spillway_kernel* kernel, const spillway_box* box,
                                    spillway_future** future);

#ifdef __cplusplus
}
#endif

#endif
