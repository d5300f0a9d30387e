# Other systems than this one. Each target fetches what it needs from Debian, and works in build/platforms.

PLATFORMS := debian12 debian13 musl aarch64 macos

.PHONY: test-platforms $(PLATFORMS:%=test-platform/%)
test-platforms: ## Build and test for Debian 12 and 13, musl, aarch64 and macOS; needs root and zig
	@for platform in $(PLATFORMS); do $(MAKE) test-platform/$$platform || exit; done

$(PLATFORMS:%=test-platform/%): test-platform/%:
	tests/platforms/run.sh $* $(abspath $(BUILD))/platforms/$*
