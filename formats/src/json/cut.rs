//! Reads matrices of plain integers straight from a problem's text.
//!
//! They are nearly all of a system's file, and a general reader spends more on each number than the solver does on a
//! row. So `{"Vars": ["x"], "Ge": [[1, -2], [-1, 5]]}` is cut into the matrix, and the rest with the matrix's number in its
//! place: `{"Vars": ["x"], "Ge": [[0]]}`. The rest is read as any JSON is.

use super::Matrix;
use std::fmt::Write;

/// A number below this may have one more digit, and still fit 64 bits.
const MAX_TENTH: i64 = 10_i64.pow(17);

/// A system has its equalities and its inequalities.
const MAX_MATRICES: usize = 2;

/// The rest and the matrices. `None` if there is none, or one with anything but short integers in it.
pub fn cut_matrices(text: &str) -> Option<(String, Vec<Matrix<i64>>)> {
    let (mut rest, mut matrices) = (String::with_capacity(400), Vec::with_capacity(2));
    let (mut unread, mut copied) = (text.as_bytes(), 0);
    let position = |bytes: &[u8]| text.len() - bytes.len();
    loop {
        unread = match unread {
            [] => break,
            [b'"', string @ ..] => after_string(string)?,
            [b'[', rows @ ..] if matches!(after_blanks(rows), [b'[', ..]) => {
                let (matrix, after) = (matrices.len() < MAX_MATRICES).then(|| matrix(rows))??;
                write!(rest, "{}[[{}]]", &text[copied..position(unread)], matrices.len()).ok()?;
                matrices.push(matrix);
                copied = position(after);
                after
            }
            [_, after @ ..] => after,
        };
    }
    (!matrices.is_empty()).then(|| (rest + &text[copied..], matrices))
}

fn after_string(mut bytes: &[u8]) -> Option<&[u8]> {
    loop {
        bytes = match bytes {
            [b'"', after @ ..] => return Some(after),
            [b'\\', _, after @ ..] | [_, after @ ..] => after,
            [] => return None,
        };
    }
}

#[inline(always)]
fn after_blanks(mut bytes: &[u8]) -> &[u8] {
    while let [b' ' | b'\t' | b'\r' | b'\n', after @ ..] = bytes {
        bytes = after;
    }
    bytes
}

/// The rows after a matrix's `[`, and what follows its `]`.
#[inline(never)]
fn matrix(mut bytes: &[u8]) -> Option<(Matrix<i64>, &[u8])> {
    // A cell takes two bytes or more. The zeros, which are most cells, are then already in place.
    let (mut cells, mut ends, mut count) = (vec![0; bytes.len() / 2 + 1], Vec::with_capacity(64), 0);
    loop {
        let [b'[', row @ ..] = after_blanks(bytes) else { return None };
        bytes = row;
        loop {
            let (zeros, after) = zeros(bytes);
            let (cell, after) = number(after)?;
            cells[count + zeros] = cell;
            count += zeros + 1;
            let [end @ (b',' | b']'), after @ ..] = after_blanks(after) else { return None };
            bytes = after;
            if *end == b']' {
                break;
            }
        }
        ends.push(count);
        match after_blanks(bytes) {
            [b',', after @ ..] => bytes = after,
            [b']', after @ ..] => {
                cells.truncate(count);
                return Some((Matrix { cells, ends }, after));
            }
            _ => return None,
        }
    }
}

/// How many zeros come first, each with its comma, and what follows them. It looks at 16 bytes, all at once.
#[inline(always)]
fn zeros(bytes: &[u8]) -> (usize, &[u8]) {
    let Some(window) = bytes.first_chunk() else { return (0, bytes) };
    let agreeing =
        |run: &[u8; 16]| (u128::from_le_bytes(*window) ^ u128::from_le_bytes(*run)).trailing_zeros() as usize / 8;
    let (count, length) =
        if window[0] == b' ' { (agreeing(b" 0, 0, 0, 0, 0, ") / 3, 3) } else { (agreeing(b"0,0,0,0,0,0,0,0,") / 2, 2) };
    (count, &bytes[count * length..])
}

#[inline(always)]
fn number(bytes: &[u8]) -> Option<(i64, &[u8])> {
    let bytes = after_blanks(bytes);
    let is_negative = *bytes.first()? == b'-';
    let [first @ b'0'..=b'9', rest @ ..] = &bytes[usize::from(is_negative)..] else { return None };
    let (mut size, mut rest) = (i64::from(first - b'0'), rest);
    // JSON allows no digit after a leading 0.
    while let [digit @ b'0'..=b'9', after @ ..] = rest {
        size = Some(size).filter(|size| (1..MAX_TENTH).contains(size))? * 10 + i64::from(digit - b'0');
        rest = after;
    }
    Some((if is_negative { -size } else { size }, rest))
}

#[cfg(test)]
mod tests {
    use super::cut_matrices;
    use proptest::prelude::*;

    #[test]
    fn strings_are_left_whole() {
        let (rest, matrices) = cut_matrices(r#"{"a\"[[1]]": [ [1, -20] ,[0,3]], "b": ["[["], "c": [[7]]}"#).unwrap();
        assert_eq!(rest, r#"{"a\"[[1]]": [[0]], "b": ["[["], "c": [[1]]}"#);
        assert_eq!(Vec::from_iter(matrices[0].rows()), [[1, -20], [0, 3]]);
        assert_eq!(Vec::from_iter(matrices[1].rows()), [[7]]);
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 20_000,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn what_is_cut_is_what_json_says(parts in proptest::collection::vec(0..16_usize, 0..12)) {
            const PARTS: [&str; 16] = [
                "0", "0,0,0,0,0,", "7", " 0, 0, 0, 0,", "-", "-3,", ",", " ", "\n", "],[", "]", ".5", "e1", "+", "\x0c", "922337203685477580",
            ];
            let text = format!("[[{}4]]", String::from_iter(parts.iter().map(|at| PARTS[*at])));
            let expected = serde_json::from_str::<Vec<Vec<serde_json::Number>>>(&text).ok();
            let is_short = |number: &serde_json::Number| number.as_i64().is_some_and(|n| n.abs() < 10_i64.pow(18));
            match cut_matrices(&text).filter(|(rest, _)| rest == "[[0]]") {
                Some((_, matrices)) => {
                    // `-0` is a float to the general reader, so both sides go through floats.
                    let floats = |row: &Vec<serde_json::Number>| Vec::from_iter(row.iter().map(|n| n.as_f64().unwrap()));
                    let cut = matrices[0].rows().map(|row| Vec::from_iter(row.iter().map(|n| *n as f64)));
                    prop_assert_eq!(Some(Vec::from_iter(cut)), expected.map(|rows| rows.iter().map(floats).collect()));
                }
                None => prop_assert!(expected.is_none_or(|rows| rows.iter().any(|row| row.is_empty() || !row.iter().all(is_short)))),
            }
        }
    }
}
