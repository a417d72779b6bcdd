//! Which versions of OpenMP a file tells apart.
//!
//! Under `#if _OPENMP >= 201307`, a file has two readings, and any one version on each side of that date stands for
//! the rest. A use of `_OPENMP` that is no such comparison may tell any two apart. `#ifdef _OPENMP` tells none.

pub const MACRO: &str = "_OPENMP";

/// The value of the macro in each version, from 1.0 to 6.0.
const DATES: [i64; 11] = [199810, 200203, 200505, 200805, 201107, 201307, 201511, 201811, 202011, 202111, 202411];

/// The comparisons of the macro with a number in some texts, as the outcomes for less, equal and greater.
/// `None` if it has another use.
fn comparisons<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Vec<(i64, [bool; 3])>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut found = Vec::new();
    for (text, (at, _)) in texts.flat_map(|text| text.match_indices(MACRO).map(move |found| (text, found))) {
        let (before, after) = (&text[..at], &text[at + MACRO.len()..]);
        let (start, line) = (before.trim_end_matches([' ', '\t', '(']), before.rsplit('\n').next().unwrap_or_default());
        let is_remark = line
            .trim_start()
            .strip_prefix('#')
            .is_some_and(|it| ["endif", "else"].iter().any(|word| it.trim_start().starts_with(word)));
        if before.ends_with(is_word)
            || after.starts_with(is_word)
            || is_remark
            || ["defined", "ifdef", "ifndef"].iter().any(|word| start.ends_with(word))
        {
            continue;
        }
        let signs = [
            (">=", [false, true, true]),
            ("<=", [true, true, false]),
            ("==", [false, true, false]),
            ("!=", [true, false, true]),
            (">", [false, false, true]),
            ("<", [true, false, false]),
        ];
        let (rest, outcomes) = signs
            .iter()
            .find_map(|(sign, outcomes)| Some((after.trim_start().strip_prefix(sign)?.trim_start(), *outcomes)))?;
        let (number, rest) = rest.split_at(rest.find(|c| !is_word(c)).unwrap_or(rest.len()));
        let rest = rest.trim_start_matches([' ', '\t']);
        let is_alone = ["if", "&&", "||"].iter().any(|word| start.ends_with(word))
            && (rest.is_empty() || ["\n", "\r", ")", "&&", "||", "//"].iter().any(|end| rest.starts_with(end)));
        found.push((number.trim_end_matches(['L', 'l']).parse().ok().filter(|_| is_alone)?, outcomes));
    }
    Some(found)
}

/// One date for each reading of these texts, the latest first. There is none if they have only one reading.
pub fn told_apart<'a>(texts: impl Iterator<Item = &'a str>) -> Vec<i64> {
    let mut dates = Vec::from_iter(DATES.into_iter().rev());
    let Some(tests) = comparisons(texts) else { return dates };
    // A test may be for a version that is still to come.
    let later = tests.iter().map(|(number, _)| *number).filter(|number| *number >= DATES[DATES.len() - 1]);
    dates.extend(later.flat_map(|number| [number, number.saturating_add(1)]));
    dates.sort_unstable_by(|a, b| b.cmp(a));
    dates.dedup_by_key(|date| {
        Vec::from_iter(tests.iter().map(|(number, outcomes)| outcomes[((*date).cmp(number) as isize + 1) as usize]))
    });
    if dates.len() > 1 { dates } else { Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_once_for_each_side_of_its_tests() {
        let dates = |text| told_apart([text].into_iter());
        assert_eq!(dates("#ifdef _OPENMP\n#elif defined (_OPENMP) || USE_OPENMP\n#endif /* _OPENMP */"), [0; 0]);
        assert_eq!(dates("#if defined(_OPENMP) && (_OPENMP >= 201307L)\n"), [202411, 201107]);
        assert_eq!(dates("#if _OPENMP == 201511\r\n"), [202411, 201511, 201307]);
        assert_eq!(dates("#if _OPENMP > 202411\n"), [202412, 202411]);
        for other in [
            "#define V _OPENMP\n",
            "#if _OPENMP > 201307 + 300\n",
            "#if 9 + _OPENMP > 201307\n",
            "#if 201307 < _OPENMP\n",
        ] {
            assert_eq!(dates(other).len(), DATES.len(), "{other}");
        }
    }
}
