# The page: its types, and its tests in Chromium. ONLY=TEXT chooses tests, and SCREENSHOTS=FOLDER keeps pictures.

LINT_MORE += lint-page

.PHONY: test-page lint-page
test-page: $(BUILD)/shaped ## Test the page in Chromium
	@deploy/packages.sh install test page
	SHAPED=$(abspath $<) PYTHONPATH=tests/support $(PYTHON) -m unittest discover -s tests/page $(if $(ONLY),-k '$(ONLY)')

lint-page:
	tsc --noEmit --allowJs --checkJs --strict --noUnusedLocals --target es2022 --module es2022 --moduleResolution node \
		--lib es2022,dom,dom.iterable $(wildcard server/page/*.js)
