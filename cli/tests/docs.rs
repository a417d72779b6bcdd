//! The transcripts in the manual are what the program prints. `TRYCMD=overwrite` brings them up to date.

#[test]
fn transcripts_are_true() {
    // Their paths start at the repository's root. This test has its process to itself.
    std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/..")).unwrap();
    trycmd::TestCases::new()
        .register_bin("omega-cli", std::path::Path::new(env!("CARGO_BIN_EXE_omega-cli")))
        .case("README.md")
        .case("docs/*.md");
}
