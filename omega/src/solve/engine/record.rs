//! Notes where each inequality came from, and turns the notes into a proof.
//!
//! From rows 0: `x - 1 >= 0` and 1: `-x >= 0` the engine notes "2 is 0 + 1", and that 2 is a
//! contradiction. Only the notes that the last contradiction reaches become steps.

use super::word::Word;
use crate::{Int, Proof, ProofStep};
use std::{num::NonZeroU32, ops::Range};

/// A fact and its multiplier, apart from the digits of a long one.
const BYTES_PER_ADDEND: usize = 24;

/// An input row or a note.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Fact(NonZeroU32);

impl Fact {
    /// Stands in where nothing is recorded.
    pub const UNKNOWN: Fact = Fact(NonZeroU32::MIN);

    #[inline]
    pub fn new(index: usize) -> Fact {
        Fact(NonZeroU32::MIN.saturating_add(index as u32))
    }

    pub fn index(self) -> usize {
        self.0.get() as usize - 1
    }
}

#[derive(Debug)]
enum Note {
    Sum(Range<usize>),
    Assume(Vec<Int>),
    /// The negation of an assumption that led to a contradiction.
    Refuted {
        assumption: Fact,
        contradiction: Fact,
    },
}

#[derive(Debug, Default)]
pub(crate) struct Record {
    inputs: usize,
    notes: Vec<Note>,
    addends: Vec<(Fact, Int)>,
    /// An estimate of the memory that the notes hold.
    pub bytes: usize,
    /// The latest contradiction.
    pub contradiction: Option<Fact>,
}

impl Record {
    pub fn reset(&mut self, inputs: usize) {
        self.notes.clear();
        self.addends.clear();
        (self.inputs, self.bytes, self.contradiction) = (inputs, 0, None);
    }

    fn push(&mut self, note: Note) -> Fact {
        self.notes.push(note);
        Fact::new(self.inputs + self.notes.len() - 1)
    }

    pub fn sum(&mut self, addends: impl IntoIterator<Item = (Fact, Int)>) -> Fact {
        let start = self.addends.len();
        self.addends.extend(addends);
        self.bytes += size_of_note(self.addends[start..].iter().map(|(_, factor)| factor));
        self.push(Note::Sum(start..self.addends.len()))
    }

    /// Stays out of line, so that a search that records nothing pays only for a test.
    #[cold]
    #[inline(never)]
    pub fn sum_of_words<W: Word>(&mut self, addends: &[(Fact, &W)]) -> Fact {
        self.sum(addends.iter().map(|(fact, by)| (*fact, by.to_int())))
    }

    pub fn assume(&mut self, row: Vec<Int>) -> Fact {
        self.bytes += size_of_note(row.iter());
        self.push(Note::Assume(row))
    }

    /// Closes the case that `assumption` opened, with the latest contradiction.
    pub fn refute(&mut self, assumption: Fact) -> Fact {
        let contradiction = self.contradiction.unwrap_or(Fact::UNKNOWN);
        self.push(Note::Refuted { assumption, contradiction })
    }

    /// For each input row and note, whether the latest contradiction rests on it.
    fn needed(&self) -> Vec<bool> {
        let mut needed = vec![false; self.inputs + self.notes.len()];
        if let Some(last) = self.contradiction {
            needed[last.index()] = true;
        }
        for (number, note) in self.notes.iter().enumerate().rev() {
            match note {
                _ if !needed[self.inputs + number] => {}
                Note::Sum(addends) => {
                    self.addends[addends.clone()].iter().for_each(|(fact, _)| needed[fact.index()] = true);
                }
                Note::Assume(_) => {}
                Note::Refuted { assumption, contradiction } => {
                    needed[assumption.index()] = true;
                    needed[contradiction.index()] = true;
                }
            }
        }
        needed
    }

    /// The input rows that the latest contradiction rests on.
    #[cfg(feature = "sat")]
    pub fn core(&self) -> Vec<usize> {
        self.needed().into_iter().take(self.inputs).enumerate().filter_map(|(row, used)| used.then_some(row)).collect()
    }

    /// Numbers the needed notes as a checker will: closing a case frees the numbers used inside it.
    pub fn proof(&self) -> Proof {
        let needed = self.needed();
        let mut numbers: Vec<usize> = (0..needed.len()).collect();
        let mut next = self.inputs;
        let mut steps = Vec::new();
        for (index, note) in (self.inputs..).zip(&self.notes).filter(|(index, _)| needed[*index]) {
            match note {
                Note::Sum(addends) => {
                    let addends = self.addends[addends.clone()].iter();
                    steps.push(ProofStep::Sum(addends.map(|(fact, by)| (numbers[fact.index()], by.clone())).collect()));
                }
                Note::Assume(row) => steps.push(ProofStep::Assume(row.clone())),
                Note::Refuted { assumption, .. } => next = numbers[assumption.index()],
            }
            numbers[index] = next;
            next += 1;
        }
        Proof::new(steps)
    }
}

fn size_of_note<'a>(numbers: impl Iterator<Item = &'a Int>) -> usize {
    size_of::<Note>() + numbers.map(|n| BYTES_PER_ADDEND + n.bits() as usize / 8).sum::<usize>()
}
