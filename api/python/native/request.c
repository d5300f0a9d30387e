/* api/python/native/request.c: Python values as JSON. json.dumps() alone would take longer than most queries. */
#include "api/python/native/native.h"

#include <math.h>

/* Deeper than the library reads, so that a value which holds itself ends here. */
enum { DEEPEST = 200 };

static bool add(struct written_request *request, const char *bytes, size_t size)
{
    if (size > request->capacity - request->size) {
        size_t capacity = 2 * (request->size + size) + 400;
        char *larger = PyMem_Realloc(request->text, capacity);
        if (!larger)
            return PyErr_NoMemory();
        request->text = larger;
        request->capacity = capacity;
    }
    if (size)
        memcpy(request->text + request->size, bytes, size);
    request->size += size;
    return true;
}

static bool put(struct written_request *request, const char *text)
{
    return add(request, text, strlen(text));
}

static bool write_string(struct written_request *request, PyObject *string)
{
    Py_ssize_t size, plain = 0;
    const char *bytes = PyUnicode_AsUTF8AndSize(string, &size);
    if (!bytes || !put(request, "\""))
        return false;
    for (Py_ssize_t at = 0; at < size; at++) {
        unsigned char byte = (unsigned char)bytes[at];
        if (byte >= ' ' && byte != '"' && byte != '\\')
            continue;
        char escape[sizeof "\\u0000"];
        snprintf(escape, sizeof escape, "\\u%04x", byte);
        if (!add(request, bytes + plain, (size_t)(at - plain)) || !put(request, escape))
            return false;
        plain = at + 1;
    }
    return add(request, bytes + plain, (size_t)(size - plain)) && put(request, "\"");
}

static bool write_integer(struct written_request *request, PyObject *integer)
{
    long long number = PyLong_AsLongLong(integer);
    char digits[24];
    snprintf(digits, sizeof digits, "%lld", number);
    return (number != -1 || !PyErr_Occurred()) && put(request, digits);
}

/* Requests spell the numbers that JSON lacks as strings. */
static bool write_real(struct written_request *request, double real)
{
    if (!isfinite(real))
        return put(request, isnan(real) ? "\"nan\"" : real > 0 ? "\"inf\"" : "\"-inf\"");
    char *digits = PyOS_double_to_string(real, 'r', 0, Py_DTSF_ADD_DOT_0, NULL);
    bool written = digits && put(request, digits);
    PyMem_Free(digits);
    return written;
}

static bool is_file_key(PyObject *key)
{
    return key != Py_None && !PyUnicode_CompareWithASCIIString(key, "file");
}

static bool write_held_file(struct written_request *request, PyObject *bytes, PyObject *key)
{
    size_t count = request->held_count;
    shaped_held_file *held = PyMem_Realloc(request->held, (count + 1) * sizeof *held);
    if (!held)
        return PyErr_NoMemory();
    request->held = held;
    request->names_files = true;
    PyObject *name = count ? PyUnicode_FromFormat("<bytes %zu>", count + 1) : PyUnicode_FromString("<bytes>");
    bool kept = name && (request->kept || (request->kept = PyList_New(0))) && !PyList_Append(request->kept, name) &&
                !PyList_Append(request->kept, bytes);
    Py_XDECREF(name);
    if (!kept)
        return false;
    held[request->held_count++] =
        (shaped_held_file){PyUnicode_AsUTF8AndSize(name, NULL), PyBytes_AsString(bytes), (size_t)PyBytes_Size(bytes)};
    if (is_file_key(key))
        return write_string(request, name);
    return put(request, "{\"file\":") && write_string(request, name) && put(request, "}");
}

static bool write_value(struct written_request *request, PyObject *value, PyObject *key, int depth);

/* `describe` may run any code, so each item is held while it is written, and the length is asked for anew. */
static bool write_array(struct written_request *request, PyObject *sequence, int depth)
{
    bool is_list = PyList_Check(sequence), written = put(request, "[");
    for (Py_ssize_t i = 0; written && i < (is_list ? PyList_Size(sequence) : PyTuple_Size(sequence)); i++) {
        PyObject *item = Py_NewRef(is_list ? PyList_GetItem(sequence, i) : PyTuple_GetItem(sequence, i));
        written = (!i || put(request, ",")) && write_value(request, item, Py_None, depth);
        Py_DECREF(item);
    }
    return written && put(request, "]");
}

static bool write_member(struct written_request *request, PyObject *key, PyObject *value, int depth)
{
    if (!PyUnicode_Check(key))
        return PyErr_Format(PyExc_TypeError, "the keys in a request are strings, not %R", key);
    request->names_files |= is_file_key(key);
    return write_string(request, key) && put(request, ":") && write_value(request, value, key, depth);
}

static bool write_object(struct written_request *request, PyObject *dict, int depth)
{
    bool written = put(request, "{"), is_first = true;
    PyObject *key, *value;
    for (Py_ssize_t at = 0; written && PyDict_Next(dict, &at, &key, &value); is_first = false) {
        Py_INCREF(key);
        Py_INCREF(value);
        written = (is_first || put(request, ",")) && write_member(request, key, value, depth);
        Py_DECREF(key);
        Py_DECREF(value);
    }
    return written && put(request, "}");
}

/* A subclass of float goes to `describe`, since NumPy's float64 is one, and has a dtype. */
static bool write_value(struct written_request *request, PyObject *value, PyObject *key, int depth)
{
    if (++depth > DEEPEST)
        return PyErr_Format(PyExc_ValueError, "the request holds itself, or is more than %d levels deep", DEEPEST);
    if (PyUnicode_Check(value))
        return write_string(request, value);
    if (value == Py_None || PyBool_Check(value))
        return put(request, value == Py_None ? "null" : value == Py_True ? "true" : "false");
    if (PyLong_Check(value))
        return write_integer(request, value);
    if (PyFloat_CheckExact(value))
        return write_real(request, PyFloat_AsDouble(value));
    if (PyList_Check(value) || PyTuple_Check(value))
        return write_array(request, value, depth);
    if (PyDict_Check(value))
        return write_object(request, value, depth);
    if (PyBytes_Check(value))
        return write_held_file(request, value, key);
    PyObject *described = PyObject_CallFunctionObjArgs(request->describe, value, key, NULL);
    bool written = described && write_value(request, described, key, depth);
    Py_XDECREF(described);
    return written;
}

bool request_write(struct written_request *request, PyObject *value)
{
    return write_value(request, value, Py_None, 0);
}

void request_release(struct written_request *request)
{
    PyMem_Free(request->text);
    PyMem_Free(request->held);
    Py_XDECREF(request->kept);
}
