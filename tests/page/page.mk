# The pages' checks and tests, included from the repository root.

PAGE_ENV := $(ENVIRONMENTS)/page-$(call environment_key,tests/page/requirements.txt)
PAGE_TOOLS := tests/page/node_modules
PAGE_CODE := 'src/web/page/*.{js,ts}' tests/page/eslint.config.js
apt_install = [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null && apt-get update -qq && \
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1

.PHONY: page-env page-format page-lint page-test

$(PAGE_TOOLS)/.package-lock.json: tests/page/package-lock.json
	cd tests/page && npm ci --engine-strict --no-audit --no-fund

# A browser is the system's if it has one or root can install one, and otherwise Playwright's own.
page-env:
	@$(call install_environment,$(PAGE_ENV),tests/page/requirements.txt)
	@{ command -v chromium || command -v chromium-browser; } >/dev/null || \
		{ $(call apt_install,chromium); } || "$(PAGE_ENV)/bin/playwright" install chromium
	@{ command -v firefox-esr || command -v firefox; } >/dev/null || \
		{ $(call apt_install,firefox-esr); } || "$(PAGE_ENV)/bin/playwright" install firefox

page-format: $(PAGE_TOOLS)/.package-lock.json
	$(PAGE_TOOLS)/.bin/prettier --print-width 120 --write $(PAGE_CODE)

page-lint: $(PAGE_TOOLS)/.package-lock.json
	$(PAGE_TOOLS)/.bin/prettier --print-width 120 --check $(PAGE_CODE)
	$(PAGE_TOOLS)/.bin/eslint --config tests/page/eslint.config.js src/web/page
	$(PAGE_TOOLS)/.bin/tsc --project tests/page

page-test: runtime page-lint page-env
	HNEFI="$(abspath $(HNEFI))" "$(PAGE_ENV)/bin/pytest" -q tests/page
