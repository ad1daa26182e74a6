# For .github/workflows/ of a project that has foldcheck as a submodule, in third_party/foldcheck.
name: foldcheck
on: [pull_request]
jobs:
  rewrites:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
      - name: Build the opt tool
        run: cmake -B build && cmake --build build --target my-opt
      - uses: ./third_party/foldcheck
        with:
          paths: test
          tool: build/bin/my-opt
          shard: ${{ matrix.shard }}/2
