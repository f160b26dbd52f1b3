//! The stages after the machine, joined.

use crate::budget::Budget;
use crate::constraints::Constraints;
use crate::event::{Consumer, Draft, Observed, Observer, Outlet, OutputPass, Release};
use crate::hold::Hold;
use crate::source::Input;

pub struct Later<'a> {
    pub hold: &'a mut Hold,
    pub constraints: &'a mut Constraints,
    pub out: &'a mut dyn Consumer,
}

impl Outlet for Later<'_> {
    fn release(&mut self, input: &mut Input<'_>, budget: &mut Budget, draft: &mut Draft, why: Release) {
        let pass = &mut OutputPass { input: input.reborrow(), budget, next: self.out };
        self.hold.release(pass, draft, self.constraints);
        let pins_have_lapsed = match why {
            Release::Ready | Release::End => false,
            Release::Batch(now) => self.hold.make_room(pass.budget, draft, now),
            Release::Pause(now) => self.hold.lapse(pass.budget, draft, now),
        };
        if pins_have_lapsed {
            self.hold.release(pass, draft, self.constraints);
        }
        if why == Release::End && pass.budget.goes_on() {
            self.constraints.finish(pass);
            pass.next.finish(&pass.input);
        }
    }
}

impl Observed for Later<'_> {
    fn observer(&mut self) -> Option<&mut dyn Observer> {
        self.out.observer()
    }
}
