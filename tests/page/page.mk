# The page: its types, and its tests in Chromium and Firefox. `make test-page/firefox` uses one browser, ONLY=TEXT
# chooses tests, and SCREENSHOTS=FOLDER keeps pictures.

LINT_MORE += lint-page

.PHONY: test-page page-packages lint-page
test-page: test-page/chromium test-page/firefox ## Test the page in Chromium and Firefox

test-page/%: $(BUILD)/shaped page-packages
	IN_BROWSER=$* SHAPED=$(abspath $<) PYTHONPATH=tests/support \
		$(PYTHON) -m unittest discover -s tests/page $(if $(ONLY),-k '$(ONLY)')

page-packages:
	@deploy/packages.sh install test page

lint-page:
	tsc --noEmit --allowJs --checkJs --strict --noUnusedLocals --target es2022 --module es2022 --moduleResolution node \
		--lib es2022,dom,dom.iterable $(wildcard server/page/*.js)
