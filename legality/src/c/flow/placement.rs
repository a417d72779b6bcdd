//! Where a construct may stand. A `for` needs a team all of whose threads reach it, and `distribute` a league.

use super::Walk;
use super::trace::{FrameKind, TeamKind};
use super::update::atomic_target;
use crate::c::ir::{Among, Directive, Form, Item, Layer, Sharing, Stmt};

/// The obstacle to a construct until its function is walked as one that a team calls.
pub const ORPHANED: &str = "its `parallel` region is not in this function";

const NESTED: &str = "it is inside another construct of the same team, which is not modelled";

impl Walk<'_, '_> {
    /// The open frames inside the innermost team, from the inside out.
    fn in_team(&self) -> impl Iterator<Item = &FrameKind> {
        let frames = self.open.iter().rev().map(|id| &self.trace.frames[*id].kind);
        frames.take_while(|kind| !matches!(kind, FrameKind::Team { .. }))
    }

    fn is_directly_in_team(&self) -> bool {
        self.in_team().all(|kind| matches!(kind, FrameKind::Loop(_) | FrameKind::Scop | FrameKind::Assume))
    }

    fn team_kind(&self) -> Option<TeamKind> {
        self.trace.frames[self.team()?].team_kind()
    }

    /// Who shares a construct's work here.
    pub(super) fn among(&self, directive: &Directive) -> Among {
        match (&directive.form, self.team_kind().filter(|_| self.is_directly_in_team())) {
            (Form::Loop { among: Among::Nearest, .. }, Some(TeamKind::Parallel)) => Among::Threads,
            (Form::Loop { among: Among::Nearest, .. }, Some(TeamKind::League)) => Among::Teams,
            (Form::Loop { among: Among::Nearest, .. }, _) => Among::Nobody,
            (Form::Loop { among, .. }, _) => *among,
            (Form::Sections | Form::Single, _) => Among::Threads,
            _ => Among::Nobody,
        }
    }

    pub(super) fn misplaced_layer(&self, directive: &Directive, layer: Layer) -> Option<&'static str> {
        let is_on_device = || self.in_team().any(|kind| matches!(kind, FrameKind::Device { is_data: false, .. }));
        match layer {
            Layer::Data | Layer::Target if is_on_device() => {
                Some("it is inside another `target`, which is not modelled")
            }
            Layer::Data | Layer::Target | Layer::Teams => {
                self.team().map(|_| "it is inside a team, which is not modelled")
            }
            Layer::Parallel if self.among(directive) == Among::Both => self.misplaced(true, false),
            Layer::Masked => self.misplaced(false, true),
            Layer::Parallel | Layer::Tasks => None,
        }
    }

    pub(super) fn misplaced_form<'d>(&self, directive: &'d Directive, body: &Stmt) -> Option<&'d str> {
        let (form, among) = (&directive.form, self.among(directive));
        let lacks_original = || directive.clauses.items.iter().any(|item| self.needs_shared_original(item));
        match form {
            Form::Unmodelled(cause) => Some(cause),
            Form::Section => Some("it is not directly inside `sections`"),
            Form::Atomic(kind) if atomic_target(*kind, body).is_none() => {
                Some("its statement does not have a form that is modelled")
            }
            Form::Ordered | Form::Doacross => self.misplaced_ordered(*form == Form::Doacross),
            _ if directive.has(Layer::Tasks) => None,
            _ if among != Among::Nobody && !directive.makes_team() && lacks_original() => {
                Some("a variable that it copies in or out is private in the region, which OpenMP forbids")
            }
            _ if among != Among::Nobody || matches!(form, Form::Barrier | Form::Masked) => {
                self.misplaced(among == Among::Teams, *form == Form::Masked)
            }
            _ => None,
        }
    }

    /// Why a construct that concerns a whole team, or a whole league, cannot stand here.
    fn misplaced(&self, needs_league: bool, is_masked: bool) -> Option<&'static str> {
        let Some(team) = self.team() else { return Some(if self.is_in_construct() { NESTED } else { ORPHANED }) };
        if !self.is_directly_in_team() {
            return Some(NESTED);
        } else if needs_league != (self.team_kind() == Some(TeamKind::League)) {
            return Some(if needs_league {
                "it is not directly inside `teams`"
            } else {
                "it is directly inside `teams`"
            });
        }
        let way = self.trace.formula(self.state.guard, self.trace.frames[team].start.conditions);
        (!is_masked && self.is_divergent(way.variables()))
            .then_some("it is not known that all threads of the team reach it")
    }

    /// Whether a clause of a worksharing construct lacks the shared original that it needs.
    fn needs_shared_original(&self, item: &Item) -> bool {
        let is_plain = item.sharing == Sharing::Private { copies_in: false, copies_out: false };
        let is_target = !item.section.is_empty() && self.file.unit.symbols[item.symbol].ty.pointee().is_some();
        let owner = self.bindings.get(&item.symbol).and_then(|place| *self.owners.get(&place.base)?);
        !is_plain && !is_target && owner.is_some() && owner == self.team()
    }

    fn misplaced_ordered(&self, is_doacross: bool) -> Option<&'static str> {
        let loops = self.in_team().take_while(|kind| matches!(kind, FrameKind::Loop(_))).count();
        let is_placed = match self.in_team().nth(loops) {
            Some(FrameKind::Nest(nest)) if is_doacross => nest.ordered_loops == loops,
            Some(FrameKind::Nest(nest)) => nest.is_ordered && nest.transforms.is_empty() && nest.collapse == loops,
            _ if self.team().is_none() && !self.is_in_construct() => return Some(ORPHANED),
            _ => false,
        };
        (!is_placed).then_some("it is not directly in the body of a loop with an `ordered` clause")
    }
}
