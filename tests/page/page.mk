# The board page's tests, included from the repository root.

PAGE_ENV := $(ENVIRONMENTS)/page-$(call environment_key,tests/page/requirements.txt)

.PHONY: page-env page-test

# Chromium is the system's if it has one or root can install one, and otherwise Playwright's own.
page-env:
	@$(call install_environment,$(PAGE_ENV),tests/page/requirements.txt)
	@{ command -v chromium || command -v chromium-browser; } >/dev/null || { \
		[ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get update -qq && \
		DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium; } || \
		"$(PAGE_ENV)/bin/playwright" install chromium

page-test: runtime page-env
	HNEFI="$(abspath $(HNEFI))" "$(PAGE_ENV)/bin/pytest" -q tests/page
