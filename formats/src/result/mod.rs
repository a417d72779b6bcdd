//! Result files: their JSON types, and the way to and from the libraries' own.

pub mod answer;
pub mod audit;
#[cfg(feature = "c")]
pub mod c;
pub mod certificate;
pub mod deeds;
pub mod dependences;
pub mod races;
pub mod relations;
pub mod sets;
pub mod verdict;
