//! Picks the flags that can change a file's preprocessed text out of a compiler's command.
//!
//! Of `gcc @flags.rsp -Wp,-DN=8,-MD,a.d -Wall --include=x.h -o a.o -c a.c`, these are `-D N=8`, `-include x.h`, and
//! those in `flags.rsp`. Only flags that are listed here reach the preprocessor, since others write files or load plugins.

use crate::file;
use anyhow::{Context, Result, bail, ensure};
use std::collections::VecDeque;
use std::path::Path;

/// A flag, with its value if that is a word of its own.
pub type Flag = Vec<String>;

/// The most response files for one command. They may name each other.
const MAX_RESPONSE_FILES: usize = 64;

/// Flags with a value, joined or in the next word, and their long forms. One that starts another comes after it.
const WITH_VALUE: [(&str, &str); 16] = [
    ("-D", "--define-macro"),
    ("-U", "--undefine-macro"),
    ("-I", "--include-directory"),
    ("-idirafter", "--include-directory-after"),
    ("-include", "--include"),
    ("-imacros", "--imacros"),
    ("-iquote", "-iquote"),
    ("-isystem-after", "-isystem-after"),
    ("-isystem", "-internal-isystem"),
    ("-iprefix", "--include-prefix"),
    ("-iwithprefixbefore", "--include-with-prefix-before"),
    ("-iwithprefix", "--include-with-prefix"),
    ("-isysroot", "-isysroot"),
    ("-iframework", "-iframework"),
    ("-F", "-F"),
    ("-A", "--assert"),
];

/// How many of those every preprocessor takes. A failure under them is the file's.
const UNIVERSAL: usize = 7;

/// Flags whose value is joined by `=`, and the spellings that take it in the next word too.
const WITH_EQUALS: [(&str, &str); 4] =
    [("-std", "--std"), ("--sysroot", "--sysroot"), ("--target", "--target"), ("--target", "-target")];

/// Flags with no value, some with a long form.
const ALONE: [(&str, &str); 9] = [
    ("-ansi", "--ansi"),
    ("-trigraphs", "--trigraphs"),
    ("-nostdinc", "--no-standard-includes"),
    ("-O", "--optimize"),
    ("-nostdlibinc", ""),
    ("-nobuiltininc", ""),
    ("-undef", ""),
    ("-pthread", ""),
    ("-pthreads", ""),
];

/// The starts of the `-f` and `-fno-` flags that set a macro, or change how text is cut into tokens.
const FEATURES: &str = "fast-math finite-math math-errno unsafe-math associative-math reciprocal-math signed-zeros \
    trapping-math rounding-math signaling-nans honor- fp-model fp-eval-method excess-precision cx- signed-char \
    unsigned-char short-wchar PIC pic PIE pie inline gnu89-inline gnuc-version freestanding hosted exceptions \
    stack-protector sanitize= cf-protection openacc ms- blocks dollars-in-identifiers extended-identifiers \
    input-charset exec-charset wide-exec-charset trigraphs digraphs leading-underscore macro-prefix-map";

/// Flags that change the meaning of the code in ways that are not modelled, with what is assumed instead.
const UNMODELLED: [(&str, &str); 5] = [
    ("--config", "the configuration file changes nothing"),
    ("-fwrapv", "no signed operation overflows"),
    ("-fno-strict-overflow", "no signed operation overflows"),
    ("-include-pch", "the precompiled header changes nothing"),
    ("-traditional", "the file is standard C"),
];

const SMALLEST_ENUM: &str = "__ARM_SIZEOF_MINIMAL_ENUM";

/// Other flags whose value is the next word, and so is no flag.
const SKIPPED: &str = "-o -MF -MT -MQ -MJ -mllvm -include-pch -Xlinker -Xassembler -Xanalyzer -Xopenmp-target \
    -Xcuda-ptxas -Xarch_device --param -arch -load -plugin -dumpbase -dumpdir -aux-info -B -L -l -T -u -z";

/// The flags of a command that matter, and what must be assumed for those that cannot be followed.
pub fn read(command: Vec<String>, directory: &Path) -> Result<(Vec<Flag>, Vec<String>)> {
    let (mut flags, mut assumptions) = (Vec::new(), Vec::new());
    let driver = compiler(&command).unwrap_or_default();
    let words = unwrapped(command, directory)?;
    let has = |start: &str| words.iter().any(|word| word.starts_with(start));
    if driver.contains("++") && !has("-x") {
        assumptions.push(format!("the file means what it does in C, although `{driver}` compiles it as C++"));
    }
    if has("-fopenmp-simd") && !words.iter().any(|word| word == "-fopenmp" || word.starts_with("-fopenmp=")) {
        assumptions.push("nothing depends on `_OPENMP`, which `-fopenmp-simd` does not define".into());
    }
    let is_microsoft = has("--driver-mode=cl") || driver.trim_end_matches(".exe").split('-').any(|part| part == "cl");
    let mut words = words.into_iter().map(|word| if is_microsoft { with_dash(word) } else { word });
    while let Some(word) = words.next() {
        if let Some((_, assumed)) = UNMODELLED.iter().find(|(start, _)| word.starts_with(start)) {
            assumptions.push(format!("{assumed}, in spite of `{word}`"));
        }
        if SKIPPED.split_whitespace().any(|skipped| skipped == word) {
            words.next();
        } else if let Some(language) = value(&word, "-x", "--language", &mut words) {
            ensure!(!language.contains("++") && language != "cuda", "it compiles this file as C++, which is not read");
        } else {
            flags.extend(flag(word, &mut words));
        }
    }
    Ok((flags, assumptions))
}

/// The file name of a command's compiler.
pub fn compiler(command: &[String]) -> Option<String> {
    let mut names = command.iter().filter_map(|word| Path::new(word).file_name()?.to_str());
    names.find(|name| !["ccache", "sccache", "distcc"].contains(name)).map(String::from)
}

/// A command's words. Unlike a shell, a compiler knows no comments, and takes a carriage return for a space.
pub fn split(command: &str) -> Option<Vec<String>> {
    // A NUL cannot be part of a command, so it can stand in for the sign.
    let words = shlex::split(&command.replace('\r', " ").replace('#', "\0"))?;
    Some(words.into_iter().map(|word| word.replace('\0', "#")).collect())
}

/// A flag of Microsoft's compiler, as gcc spells it.
fn with_dash(word: String) -> String {
    let spellings = [("/D", "-D"), ("/U", "-U"), ("/I", "-I"), ("/FI", "-include"), ("-FI", "-include")];
    spellings.iter().find_map(|(theirs, ours)| Some(format!("{ours}{}", word.strip_prefix(theirs)?))).unwrap_or(word)
}

/// A command's arguments, with response files read, and with those that are only passed on set free at the end.
fn unwrapped(command: Vec<String>, directory: &Path) -> Result<Vec<String>> {
    let mut pending = VecDeque::from_iter(command.into_iter().skip(1));
    let (mut plain, mut passed, mut files) = (Vec::new(), Vec::new(), 0);
    loop {
        let Some(word) = pending.pop_front() else {
            if passed.is_empty() {
                return Ok(plain);
            }
            pending.extend(passed.drain(..));
            continue;
        };
        if let Some(name) = word.strip_prefix('@') {
            files += 1;
            ensure!(
                files <= MAX_RESPONSE_FILES,
                "it has more than {MAX_RESPONSE_FILES} response files, which is the limit"
            );
            let text = file::read(directory.join(name)).with_context(|| format!("the response file {name}"))?;
            let Some(words) = split(&text) else { bail!("the response file {name} has a quote that is not closed") };
            words.into_iter().rev().for_each(|word| pending.push_front(word));
        } else if let Some(list) = word.strip_prefix("-Wp,") {
            passed.extend(list.split(',').map(String::from));
        } else if let Some(only) = word.strip_prefix("-Xclang=") {
            passed.push(only.into());
        } else if matches!(&word[..], "-Xpreprocessor" | "-Xclang" | "-Xarch_host") {
            passed.extend(pending.pop_front());
        } else if let Some(list) =
            value(&word, "-Xcompiler", "--compiler-options", &mut std::iter::from_fn(|| pending.pop_front()))
        {
            passed.extend(list.trim_start_matches('=').split([',', ' ']).map(String::from));
        } else {
            plain.push(word);
        }
    }
}

/// The value of a flag, if the word is that flag.
fn value(word: &str, short: &str, long: &str, rest: &mut dyn Iterator<Item = String>) -> Option<String> {
    if word == short || word == long {
        return rest.next();
    }
    word.strip_prefix(long).and_then(|it| it.strip_prefix('=')).or(word.strip_prefix(short)).map(String::from)
}

fn flag(word: String, rest: &mut dyn Iterator<Item = String>) -> Option<Flag> {
    if let Some((short, value)) =
        WITH_VALUE.iter().find_map(|(short, long)| Some((short, value(&word, short, long, rest)?)))
    {
        // A compiler would read more flags from a word that starts with `@`.
        return Some(if value.starts_with('@') {
            vec![format!("{short}{value}")]
        } else {
            vec![(*short).into(), value]
        });
    }
    if let Some((name, value)) =
        WITH_EQUALS.iter().find_map(|(name, long)| Some((name, value(&word, &format!("{name}="), long, rest)?)))
    {
        return Some(vec![format!("{name}={value}")]);
    }
    if let Some((short, _)) = ALONE.iter().find(|(short, long)| word == *short || (word == *long && !long.is_empty())) {
        return Some(vec![(*short).into()]);
    }
    // Only on Arm does a macro show this flag, so that one is made to show it everywhere.
    match &word[..] {
        "-fshort-enums" => return Some(vec!["-D".into(), format!("{SMALLEST_ENUM}=1")]),
        "-fno-short-enums" => return Some(vec!["-U".into(), SMALLEST_ENUM.into()]),
        _ => {}
    }
    let feature = word.strip_prefix("-fno-").or(word.strip_prefix("-f"));
    let is_feature = feature.is_some_and(|name| FEATURES.split_whitespace().any(|start| name.starts_with(start)));
    let is_machine = word.starts_with("-m") && !word.starts_with("-mllvm") && !word.starts_with("-module");
    (is_feature || is_machine || word.starts_with("-O")).then(|| vec![word])
}

/// Whether every preprocessor takes a flag.
pub fn is_universal(flag: &Flag) -> bool {
    WITH_VALUE[..UNIVERSAL].iter().any(|(short, _)| flag[0].starts_with(short)) || flag[0] == "-isystem"
}

/// What an older compiler may take in place of a flag, the nearest first.
pub fn older_spellings(flag: &Flag) -> Vec<Flag> {
    let Some(standard) = flag[0].strip_prefix("-std=") else { return Vec::new() };
    let dialect = if standard.starts_with("gnu") { "gnu" } else { "c" };
    ["23", "2x", "17"].map(|year| vec![format!("-std={dialect}{year}")]).into()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn flags(command: &str) -> String {
        read(command.split(' ').map(String::from).collect(), Path::new(".")).unwrap().0.concat().join(" ")
    }

    #[test]
    fn every_spelling_of_a_flag_gives_the_same() {
        for words in
            ["-DN=8", "-D N=8", "--define-macro N=8", "--define-macro=N=8", "-Wp,-D,N=8,-MD,a.d", "-Xclang -DN=8"]
        {
            assert_eq!(flags(&format!("cc -o -DOUT {words} -c a.c")), "-D N=8");
        }
    }

    #[test]
    fn other_drivers_pass_their_flags_on_or_are_named() {
        let read = |command| read(split(command).unwrap(), Path::new(".")).unwrap();
        for command in ["clang-cl /DK=1 /c a.c", "nvcc -Xcompiler -fopenmp,-DK=1 a.c", "cc -o #a -DK=1 a.c"] {
            assert_eq!(read(command), (vec![vec!["-D".into(), "K=1".into()]], vec![]), "{command}");
        }
        for command in ["ccache g++ -c a.c", "clang --config k.cfg a.c", "gcc -fopenmp-simd a.c"] {
            assert_eq!(read(command).1.len(), 1, "{command}");
        }
    }

    const PIECES: &str = "-D -U -I -include -isystem -std= --std -x c -Wp, -Xclang -Xpreprocessor -o -MF -MD -M -B -f -m -O \
        -fplugin=p -load -specs=s -wrapper @ = , é N - --";

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn no_command_passes_on_a_flag_that_writes_or_loads(
            command in prop::collection::vec(prop::collection::vec(prop::sample::select(Vec::from_iter(PIECES.split_whitespace())), 1..4), 0..12),
        ) {
            let command = command.iter().map(|pieces| pieces.concat()).collect();
            for flag in read(command, Path::new("no-such-folder")).map_or(Vec::new(), |(flags, _)| flags) {
                let is_harmful = ["-o", "-M", "-B", "-fplugin", "-load", "-specs", "-wrapper", "-W", "-X"].map(|it| flag[0].starts_with(it));
                prop_assert!(flag[0].starts_with('-') && !is_harmful.contains(&true), "{flag:?}");
                prop_assert!(flag.len() <= 2 && flag.iter().all(|word| !word.starts_with('@')), "{flag:?}");
            }
        }
    }
}
