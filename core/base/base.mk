# yajl reads the JSON inside model files: see tree.h.
ENGINE_LIBS += -lyajl
