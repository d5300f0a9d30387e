shapes.ok: shapes.json baseline.json export.json
	shaped check shapes.json
	touch $@
