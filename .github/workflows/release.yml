name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  archive:
    strategy:
      fail-fast: false
      matrix:
        # The oldest supported Ubuntu, since a program needs the glibc that it was built with or a later one.
        os: [ubuntu-24.04, windows-latest, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
      - run: rustup toolchain install 1.100 --no-self-update && rustup default 1.100
      - run: scripts/install-packages app
      - run: python scripts/package
      - name: Score a recording with the unpacked archive
        run: |
          shopt -s nullglob
          cp tests/data/formats/memo.m4a target/package/*.{zip,tar.gz} "$RUNNER_TEMP"
          cd "$RUNNER_TEMP"
          python -c 'import shutil, sys; shutil.unpack_archive(sys.argv[1], "unpacked")' accentor-*
          program=$(find unpacked -type f \( -name accentor -o -name accentor.exe \))
          ACCENTOR_CACHE_DIR=empty "$program" score memo.m4a --text "I think so."
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: |
            target/package/*.zip
            target/package/*.tar.gz
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: archive
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --title "Accentor $GITHUB_REF_NAME" accentor-*
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
