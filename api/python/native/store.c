/* api/python/native/store.c: calling the methods of a shaped.Store. An exception is put aside while the library gives
 * up, and is raised again afterwards. */
#include "api/python/native/native.h"

/* Takes the GIL, and returns the store's object. */
static PyObject *enter(struct python_store *store)
{
    PyEval_RestoreThread(store->thread);
    if (!store->object)
        store->object = PyObject_CallNoArgs(store->make);
    return store->object;
}

/* Drops the result of the call and releases the GIL. Returns what a store's function returns. */
static const char *leave(struct python_store *store, PyObject *result)
{
    PyErr_Fetch(&store->error[0], &store->error[1], &store->error[2]);
    Py_XDECREF(result);
    store->thread = PyEval_SaveThread();
    return store->error[0] ? "the store raised an exception" : NULL;
}

/* A model may name a file with any bytes. */
static PyObject *path_object(const char *path)
{
    return PyUnicode_DecodeUTF8(path, (Py_ssize_t)strlen(path), "surrogateescape");
}

static const char *look(void *user, const char *path, shaped_path_kind *kind, uint64_t *size)
{
    PyObject *object = enter(user);
    PyObject *found = object ? PyObject_CallMethod(object, "size", "N", path_object(path)) : NULL;
    if (found && found != Py_None) {
        PyObject *integer = PyNumber_Index(found);
        *kind = SHAPED_PATH_FILE;
        *size = integer ? PyLong_AsUnsignedLongLong(integer) : 0;
        Py_XDECREF(integer);
    } else if (found) {
        Py_DECREF(found);
        found = PyObject_CallMethod(object, "names", "N", path_object(path));
        *kind = found == Py_None ? SHAPED_PATH_MISSING : SHAPED_PATH_FOLDER;
    }
    return leave(user, found);
}

static const char *read_at(void *user, const char *path, uint64_t offset, void *into, size_t size)
{
    PyObject *object = enter(user);
    PyObject *given = object ? PyObject_CallMethod(object, "read", "NKn", path_object(path), (unsigned long long)offset,
                                                   (Py_ssize_t)size)
                             : NULL;
    PyObject *bytes = given ? PyBytes_FromObject(given) : NULL;
    if (bytes && (size_t)PyBytes_Size(bytes) != size)
        PyErr_Format(PyExc_OSError, "the store gave %zd bytes of %s where %zu were asked for", PyBytes_Size(bytes),
                     path, size);
    else if (bytes)
        memcpy(into, PyBytes_AsString(bytes), size);
    Py_XDECREF(bytes);
    return leave(user, given);
}

static void forget_names(struct python_store *store)
{
    Py_CLEAR(store->names);
    PyMem_Free(store->pointers);
    store->pointers = NULL;
}

static void keep_names(struct python_store *store, PyObject *given)
{
    if (!(store->names = PySequence_Tuple(given)))
        return;
    Py_ssize_t count = PyTuple_Size(store->names);
    if (!(store->pointers = PyMem_Calloc((size_t)count + 1, sizeof *store->pointers))) {
        PyErr_NoMemory();
        return;
    }
    for (Py_ssize_t i = 0; i < count; i++)
        if (!(store->pointers[i] = PyUnicode_AsUTF8AndSize(PyTuple_GetItem(store->names, i), NULL)))
            return;
}

static const char *list(void *user, const char *folder, const char *const **names)
{
    struct python_store *store = user;
    PyObject *object = enter(store);
    forget_names(store);
    PyObject *given = object ? PyObject_CallMethod(object, "names", "N", path_object(folder)) : NULL;
    if (given)
        keep_names(store, given);
    *names = store->pointers;
    return leave(store, given);
}

bool store_start(struct python_store *store, PyObject *given, PyObject *make)
{
    *store = (struct python_store){{sizeof(shaped_store), store, look, read_at, list, .urls_only = true}, .make = make};
    if (given == Py_None)
        return true;
    PyObject *flag = PyObject_HasAttrString(given, "urls_only") ? PyObject_GetAttrString(given, "urls_only") : NULL;
    int urls_only = flag ? PyObject_IsTrue(flag) : 0;
    Py_XDECREF(flag);
    if (PyErr_Occurred())
        return false;
    store->functions.urls_only = urls_only;
    store->object = Py_NewRef(given);
    store->make = NULL;
    return true;
}

bool store_finish(struct python_store *store)
{
    forget_names(store);
    if (store->make && store->object)
        Py_XDECREF(PyObject_CallMethod(store->object, "close", NULL));
    Py_XDECREF(store->object);
    if (store->error[0])
        PyErr_Restore(store->error[0], store->error[1], store->error[2]);
    return !PyErr_Occurred();
}
