//! Whether the compiler that a database names may see a file differently from the preprocessor at hand.
//!
//! A database is only data, so its commands are never run. Under `aarch64-linux-gnu-gcc` a `char` is unsigned, and
//! under `clang` the code in `#ifdef __clang__` counts. A legal verdict then says what it has not seen.

/// The starts of the macros by which code tells compilers apart.
const BRANDS: [&str; 7] = ["__clang", "__GNUC", "__INTEL", "_MSC_VER", "__NVCOMPILER", "__PGI", "_CRAYC"];

const DRIVERS: [&str; 6] = ["cc", "gcc", "clang", "c++", "g++", "clang++"];

/// What must be assumed of a compiler, given the output of the preprocessor at hand and the user's own texts.
pub fn assumption(compiler: &str, expanded: &str, texts: &[String]) -> Option<String> {
    let defines = |name: &str| expanded.contains(&format!("#define __{name}__ "));
    let parts = Vec::from_iter(compiler.split('-'));
    let family = if defines("clang") { "clang" } else { "gcc" };
    // A cross compiler's name starts with its target: a processor, and among the other parts a system.
    let driver =
        parts.iter().position(|part| DRIVERS.contains(part)).unwrap_or(if parts.len() > 2 { parts.len() } else { 0 });
    let is_system = |part: &&str| defines(part) || defines(&part.to_uppercase());
    let is_foreign = driver > 0 && !(defines(parts[0]) && parts[1..driver].iter().any(is_system));
    let is_alike = parts.contains(&family) || parts.contains(&"cc");
    let asks = || texts.iter().any(|text| BRANDS.iter().any(|brand| text.contains(brand)));
    (is_foreign || (!is_alike && asks()))
        .then(|| format!("`{compiler}`, which was not run, has the types and macros of the preprocessor that was"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_compiler_that_can_differ_is_named() {
        let is_named = |compiler, text: &str| {
            assumption(compiler, "#define __x86_64__ 1\n#define __linux__ 1\n", &[text.into()]).is_some()
        };
        assert!(is_named("aarch64-linux-gnu-gcc", "") && is_named("clang-19", "#ifdef __clang__"));
        assert!(is_named("x86_64-w64-mingw32-gcc", "") && is_named("avr-gcc", ""));
        assert!(!is_named("x86_64-linux-gnu-gcc-12", "#ifdef __clang__") && !is_named("clang", "int x;"));
    }
}
