# The Python client's targets, included from the repository root.

WHEEL_ENV := $(ENVIRONMENTS)/wheel-$(call environment_key,protocol/python/requirements.txt)
WHEELS := $(abspath $(or $(CARGO_TARGET_DIR),target))/wheels

.PHONY: wheel python-test

wheel:
	@$(call install_environment,$(WHEEL_ENV),protocol/python/requirements.txt)
	@rm -rf "$(WHEELS)"
	cd protocol/python && "$(WHEEL_ENV)/bin/maturin" build --release --out "$(WHEELS)"

# The wheel goes into an empty environment outside the checkout, which borrows only pytest.
python-test: wheel
	clean=$$(mktemp -d) && trap 'rm -rf "$$clean"' EXIT && cd "$$clean" && \
	$(PYTHON) -m venv --without-pip env && \
	"$(WHEEL_ENV)/bin/pip" --python env/bin/python install --quiet --no-index "$(WHEELS)"/*.whl && \
	HNEFI= PYTHONPATH="$$(echo "$(WHEEL_ENV)"/lib/*/site-packages)" \
		env/bin/python -m pytest -q -p no:cacheprovider "$(CURDIR)/protocol/python/tests"
