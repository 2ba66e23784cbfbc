# Each target installs the Debian packages that it lacks, and says so.

.PHONY: demo test soak lint windows-test wheel book dist check-dist

# Plays the crane hall or, with no display, films it into vizir-demo/.
demo:
	@scripts/install-packages draw
	cargo run --release --locked -- demo

# The test modules that judge pictures of the built-in shaders, textures and passes.
PICTURE_TESTS = bake::nested:: bake::walls:: blocks::pictures:: compression:: coplanar:: drawing:: fading:: glsl:: layers:: lighting:: monitors:: \
	overlays:: physical:: pipelines:: shading:: textures:: translucency:: transmission::

# Under Vulkan's validation layers, where an error fails the test that caused it. A software adapter gets code of its own,
# so the picture tests run again with the code that GPUs get. `cargo test` builds no Python module, and naming a test in the
# build that does keeps the dependencies' features, so nothing is compiled twice.
test:
	@scripts/install-packages draw test
	WGPU_VALIDATION=1 cargo test --workspace --locked
	WGPU_VALIDATION=1 VIZIR_SOFTWARE_TUNING=0 cargo test --workspace --locked --test vizir -- $(PICTURE_TESTS)
	cargo build --workspace --locked --lib --test vizir
	WGPU_VALIDATION=1 scripts/test-python --quiet

# Takes half an hour, and fails unless the display's memory stays flat.
soak:
	@scripts/install-packages draw test
	cargo build --release --locked --workspace --bin vizir
	scripts/soak

# Cross-builds for Windows, does the main jobs under Wine, and compares the pictures with Linux's.
windows-test:
	@scripts/install-packages draw wine
	scripts/build-windows
	cargo build --release --locked --workspace --bin vizir
	xvfb-run --auto-servernum scripts/windows-test

MATURIN = target/python-build/bin/maturin
WHEEL_PROFILE ?= release

$(MATURIN):
	@scripts/install-packages lint
	python3 -m venv --clear target/python-build
	target/python-build/bin/pip install --quiet 'maturin>=1.9.4,<2'

# Writes the Python package into target/wheels/.
wheel: $(MATURIN)
	$(MATURIN) build --profile $(WHEEL_PROFILE) --out target/wheels

# The manual, in target/book/, with its links checked.
book:
	@scripts/install-packages lint
	scripts/build-book

# An archive each for Linux and Windows, and the Python wheel, in target/dist/.
dist:
	scripts/dist

check-dist:
	for archive in "$${CARGO_TARGET_DIR:-target}"/dist/*.tar.gz "$${CARGO_TARGET_DIR:-target}"/dist/*.zip; do scripts/check-dist "$$archive" || exit; done

PYTHON_SOURCES = python/vizir python/scripts/*.py examples/*.py scripts/displays.py scripts/soak scripts/measure-display scripts/measure-textures scripts/windows-test packaging/*.py
LINTERS = target/python-linters/bin

$(LINTERS)/mypy: Makefile
	@scripts/install-packages lint
	python3 -m venv --clear $(dir $(LINTERS))
	$(LINTERS)/pip install --quiet ruff==0.17.8 mypy==2.5.0 numpy

lint: $(LINTERS)/mypy book
	@scripts/install-packages
	$(LINTERS)/ruff check --no-cache $(PYTHON_SOURCES) python/tests
	$(LINTERS)/mypy --strict --scripts-are-modules --cache-dir target/mypy $(PYTHON_SOURCES)
	scripts/conda-tool actionlint .github/workflows/*.yml
	python3 -B packaging/licences.py $$(rustc --print host-tuple) vizir-python --output target/licences
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo clippy --no-default-features --locked -- -D warnings
	CFLAGS=-O0 CXXFLAGS=-O0 scripts/windows-cargo clippy --workspace --all-targets --locked -- -D warnings
