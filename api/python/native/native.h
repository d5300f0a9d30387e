/* api/python/native/native.h: the parts of shaped._native, which joins Python to <shaped/shaped.h> and to nothing else.
 *
 * It keeps to the limited API, so one build serves every CPython from 3.10. A function that returns false or NULL has
 * set an exception. */
#ifndef SHAPED_API_PYTHON_NATIVE_H
#define SHAPED_API_PYTHON_NATIVE_H

#define Py_LIMITED_API 0x030a0000 // NOLINT(bugprone-reserved-identifier)
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "shaped/shaped.h"

/* ---- request.c ---- */

/* A request as JSON. Start with `struct written_request request = {describe};`. */
struct written_request {
    PyObject *describe; /* describe(value, key) gives what stands for a value that JSON lacks */
    char *text;
    size_t size, capacity;
    bool names_files;

    /* Each `bytes` in the request is a file of its own, which is not copied. */
    shaped_held_file *held;
    size_t held_count;
    PyObject *kept; /* a list that keeps those and their names alive */
};

bool request_write(struct written_request *request, PyObject *value);
void request_release(struct written_request *request);

/* ---- store.c ---- */

/* A Python object as a store. Its functions run while the GIL is released, and take it back. */
struct python_store {
    shaped_store functions;
    PyThreadState *thread; /* what PyEval_SaveThread() gave */
    PyObject *object;      /* NULL until `make` is called */
    PyObject *make;        /* gives a store for URLs, when the first is met; NULL if the caller gave one */
    PyObject *error[3];    /* the exception that it raised, as PyErr_Fetch() gives it */
    PyObject *names;       /* of the latest listing, which `pointers` points into */
    const char **pointers;
};

/* `given` is None, or the caller's store. */
bool store_start(struct python_store *store, PyObject *given, PyObject *make);

/* Closes a store that `make` gave. Returns false if the store raised an exception, which is then set again. */
bool store_finish(struct python_store *store);

#endif
