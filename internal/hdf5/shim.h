// What cgo cannot reach by itself: the library's macros and callbacks.

#include <stdio.h>
#include <stdlib.h>

#include <hdf5.h>
#include <hdf5_hl.h>

static inline hid_t native_float64(void) { return H5T_NATIVE_DOUBLE; }
static inline hid_t native_int64(void) { return H5T_NATIVE_INT64; }
static inline hid_t native_uint8(void) { return H5T_NATIVE_UINT8; }
static inline hid_t new_string_type(void) { return H5Tcopy(H5T_C_S1); }
static inline hid_t new_file_creation(void) { return H5Pcreate(H5P_FILE_CREATE); }
static inline hid_t new_link_creation(void) { return H5Pcreate(H5P_LINK_CREATE); }
static inline hid_t new_dataset_creation(void) { return H5Pcreate(H5P_DATASET_CREATE); }

static inline hid_t open_file(const char *path, hid_t access) { return H5Fopen(path, H5F_ACC_RDONLY, access); }
static inline hid_t create_file(const char *path, hid_t creation, hid_t access) {
	return H5Fcreate(path, H5F_ACC_TRUNC, creation, access);
}

// Files are never changed in place, so they need no locks, which cluster file systems often refuse.
static inline hid_t new_file_access(void) {
	hid_t access = H5Pcreate(H5P_FILE_ACCESS);
	H5Pset_fclose_degree(access, H5F_CLOSE_STRONG);
	H5Pset_cache(access, 0, 521, 1 << 18, 0.75); // tables are read and written in order, so two chunks of each dataset will do
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MAJOR == 1 && H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
	H5Pset_file_locking(access, 0, 1);
#endif
	return access;
}

// The library's exit handler crashes on a file that it has failed to write.
static inline void enter(void) {
	H5dont_atexit();
	H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
}

enum { CAUSE_SIZE = 4096 };

static inline herr_t copy_cause(unsigned depth, const H5E_error2_t *error, void *cause) {
	if (depth == 0) snprintf(cause, CAUSE_SIZE, "%s", error->desc);
	return 0;
}

// last_cause copies the innermost message of the last failure.
static inline void last_cause(char *cause) { H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, copy_cause, cause); }

static inline herr_t print_link(hid_t group, const char *name, const H5L_info_t *link, void *out) {
	return fprintf(out, "%c%s%c", link->type == H5L_TYPE_HARD ? 'h' : 's', name, 0) < 0 ? -1 : 0;
}

// list_links returns the path of each link below a group, after h for hard or s for symbolic, and ended by a zero. The caller frees *paths.
static inline herr_t list_links(hid_t group, char **paths, size_t *size) {
	FILE *out = open_memstream(paths, size);
	if (out == NULL) return -1;
	herr_t status = H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, print_link, out);
	return fclose(out) == 0 ? status : -1;
}

typedef struct {
	char *text;
	size_t size;
} buffer;

static inline herr_t copy_scale_path(hid_t dataset, unsigned axis, hid_t scale, void *out) {
	H5Iget_name(scale, ((buffer *)out)->text, ((buffer *)out)->size);
	return 1;
}

// dimension_name copies the path of an axis's scale, which may be the dataset itself, or else its label.
static inline void dimension_name(hid_t dataset, unsigned axis, char *text, size_t size) {
	buffer out = {text, size};
	if (axis == 0 && H5DSis_scale(dataset) > 0) {
		H5Iget_name(dataset, text, size);
	} else if (H5DSget_num_scales(dataset, axis) > 0) {
		H5DSiterate_scales(dataset, axis, NULL, copy_scale_path, &out);
	} else {
		H5DSget_label(dataset, axis, text, size);
	}
}
