# The container image, the packages and the deployment files. Building the image needs root or rootless buildah.

.PHONY: test-deploy
test-deploy: $(BUILD)/shaped ## Build, run and query the image; install from each package; validate deploy/
	@deploy/packages.sh install test deb deploy
	SHAPED=$(abspath $<) PYTHONPATH=tests/support $(PYTHON) -m unittest discover -v -s tests/deploy -p '$(or $(ONLY),test_*).py'
