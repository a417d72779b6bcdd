//! Types: a shape, and what each lane holds. `tensor<4x8x!tt.ptr<f16>>` is 4 by 8 pointers to 2 bytes.

const MAX_RANK: usize = 16;
const MAX_LANES: u64 = 1 << 32;
const MAX_BITS: u32 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// With its width in bits.
    Int(u32),
    /// With the size of what it points to, and whether that is an integer.
    Pointer { bytes: u32, is_to_int: bool },
    /// A descriptor or a block pointer, for elements of this size. The shape is that of its blocks.
    Window { bytes: u32, is_to_int: bool },
    /// A float, or anything else.
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Type {
    /// Empty for a scalar.
    pub shape: Vec<u64>,
    pub element: Element,
}

fn between<'a>(text: &'a str, opening: &str) -> Option<&'a str> {
    text.strip_prefix(opening)?.strip_suffix('>')
}

/// The bits of a number type, and whether it is an integer.
fn number(text: &str) -> Option<(u32, bool)> {
    let (kind, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit())?);
    let bits = rest[..rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len())].parse().ok();
    let is_int = ["i", "si", "ui"].contains(&kind);
    bits.filter(|bits| (1..=MAX_BITS).contains(bits) && (is_int || ["f", "bf", "tf"].contains(&kind)))
        .map(|bits| (bits, is_int))
}

/// The extents in `4x8xf32`, and the rest.
fn shaped(mut text: &str) -> Option<(Vec<u64>, &str)> {
    let mut shape = Vec::new();
    while text.starts_with(|c: char| c.is_ascii_digit()) && shape.len() < MAX_RANK {
        let (extent, rest) = text.split_once('x')?;
        shape.push(extent.parse().ok()?);
        text = rest;
    }
    let lanes = shape.iter().try_fold(1_u64, |lanes, extent| lanes.checked_mul(*extent))?;
    ((1..=MAX_LANES).contains(&lanes) && !text.starts_with(|c: char| c.is_ascii_digit() || c == '?'))
        .then_some((shape, text))
}

impl Type {
    pub fn scalar(element: Element) -> Type {
        Type { shape: Vec::new(), element }
    }

    pub fn with(&self, element: Element) -> Type {
        Type { shape: self.shape.clone(), element }
    }

    pub fn lanes(&self) -> u64 {
        self.shape.iter().product()
    }

    /// `None` if its shape is malformed or vast.
    pub fn parse(text: &str) -> Option<Type> {
        let (shape, element) = between(text, "tensor<").map_or(Some((Vec::new(), text)), shaped)?;
        // An encoding or an address space may follow a comma.
        let element = element.split(", #").next()?;
        let Some(target) = ["!tt.ptr<", "!tt.tensordesc<", "<"].into_iter().find_map(|it| between(element, it)) else {
            let int = number(element)
                .filter(|(_, is_int)| *is_int)
                .map(|(bits, _)| bits)
                .or((element == "index").then_some(64));
            return Some(Type { shape, element: int.map_or(Element::Other, Element::Int) });
        };
        let (block, pointee) = shaped(target.strip_prefix("tensor<").unwrap_or(target))?;
        let pointee = number(pointee).or(pointee.starts_with("!tt.ptr").then_some((64, false)));
        Some(match pointee.map(|(bits, is_int)| (bits.div_ceil(8), is_int)) {
            Some((bytes, is_to_int)) if block.is_empty() => {
                Type { shape, element: Element::Pointer { bytes, is_to_int } }
            }
            Some((bytes, is_to_int)) => Type { shape: block, element: Element::Window { bytes, is_to_int } },
            None => Type { shape, element: Element::Other },
        })
    }
}
