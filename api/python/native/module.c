/* api/python/native/module.c: the functions of shaped._native, which shaped/_native.pyi describes.
 *
 * Each call borrows a context from a pool that only the GIL guards. So threads run at once, a store may ask a question
 * of its own, and a forked child finds no lock held: it merely lacks the contexts that other threads had out. */
#include "api/python/native/native.h"

enum {
    MOST_IDLE = 16,
    LARGE = 256 << 10, /* a request and its answer, in bytes, after which memory is given back */
};

static shaped_context *idle[MOST_IDLE];
static size_t idle_count;

static shaped_context *borrow_context(void)
{
    shaped_context *context = idle_count ? idle[--idle_count] : shaped_context_new();
    if (!context)
        PyErr_NoMemory();
    return context;
}

/* Clearing also closes the last file that was read. */
static void return_context(shaped_context *context, bool clear)
{
    if (clear)
        shaped_context_clear(context);
    if (idle_count < MOST_IDLE)
        idle[idle_count++] = context;
    else
        shaped_context_free(context);
}

/* ---- Reports as tuples. Text may quote a damaged file. ---- */

static PyObject *text_object(const char *text)
{
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : Py_NewRef(Py_None);
}

static PyObject *verdict_object(shaped_verdict verdict)
{
    return verdict == SHAPED_YES ? Py_True : verdict == SHAPED_UNKNOWN ? Py_None : Py_False;
}

static PyObject *finding_object(const shaped_finding *finding)
{
    return Py_BuildValue("ONNNNNNNNO", verdict_object(finding->verdict), text_object(finding->rule),
                         text_object(finding->path), text_object(finding->reason), text_object(finding->fix),
                         text_object(finding->expected), text_object(finding->found), text_object(finding->example),
                         text_object(finding->check), finding->waived ? Py_True : Py_False);
}

static PyObject *findings_object(const shaped_finding *const *findings, size_t count)
{
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) {
        PyObject *finding = finding_object(findings[i]);
        if (!finding || PyTuple_SetItem(tuple, (Py_ssize_t)i, finding) != 0)
            Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *report_object(const shaped_report *report)
{
    return Py_BuildValue("iOy#NNN", report->answer.status, verdict_object(report->verdict), report->answer.body,
                         (Py_ssize_t)report->answer.size, text_object(report->text),
                         findings_object(report->findings, report->finding_count),
                         findings_object(report->notes, report->note_count));
}

/* ---- Functions ---- */

static PyObject *ask_written(const char *name, const struct written_request *request, shaped_format format,
                             PyObject *given_store, PyObject *make_store)
{
    struct python_store store;
    shaped_context *context = borrow_context();
    if (!context)
        return NULL;
    if (!store_start(&store, given_store, make_store)) {
        return_context(context, false);
        return NULL;
    }
    shaped_ask_options options = {sizeof options, format, &store.functions, request->held, request->held_count};
    const shaped_report *report;
    store.thread = PyEval_SaveThread();
    shaped_ask(context, name, request->text, request->size, &options, &report);
    PyEval_RestoreThread(store.thread);
    PyObject *result = store_finish(&store) ? report_object(report) : NULL;
    return_context(context, request->names_files || request->size + report->answer.size > LARGE);
    return result;
}

static PyObject *ask(__attribute__((unused)) PyObject *module, PyObject *arguments)
{
    const char *name;
    int format;
    PyObject *fields, *store, *make_store;
    struct written_request request = {0};
    if (!PyArg_ParseTuple(arguments, "sOiOOO:query", &name, &fields, &format, &store, &request.describe, &make_store))
        return NULL;
    PyObject *result =
        request_write(&request, fields) ? ask_written(name, &request, (shaped_format)format, store, make_store) : NULL;
    request_release(&request);
    return result;
}

static PyObject *answer_text(__attribute__((unused)) PyObject *module, PyObject *arguments)
{
    const char *name, *answer;
    Py_ssize_t size;
    shaped_context *context = PyArg_ParseTuple(arguments, "sy#", &name, &answer, &size) ? borrow_context() : NULL;
    if (!context)
        return NULL;
    const char *text = shaped_answer_text(context, name, answer, (size_t)size);
    PyObject *result = text ? text_object(text) : PyErr_Format(PyExc_ValueError, "%s", shaped_error(context).message);
    return_context(context, true);
    return result;
}

static PyMethodDef functions[] = {{"ask", ask, METH_VARARGS}, {"answer_text", answer_text, METH_VARARGS}, {0}};
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "shaped._native", .m_size = -1, .m_methods = functions};

__attribute__((visibility("default"))) PyObject *PyInit__native(void); // NOLINT(bugprone-reserved-identifier)

PyObject *PyInit__native(void)
{
    /* jansson seeds itself on first use while other threads spin, and a fork at that moment would hang the child. */
    shaped_context *context = borrow_context();
    if (!context)
        return NULL;
    shaped_query(context, "type", "{}", 2, NULL);
    return_context(context, true);

    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", shaped_version()) != 0)
        Py_CLEAR(module);
    return module;
}
