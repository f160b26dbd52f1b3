//! The caller's own consumer of events.

use normalizer_rules::tables::Status;

use super::Event;
use crate::error::Error;
use crate::event::{Class, Consumer, Finding, Item, Observer, Refusal, Usage};
use crate::source::Input;

/// Receives the events of a document. Any `FnMut(Event)` is one; see [`Normalizer::events`](crate::Normalizer::events).
pub trait Sink {
    /// Takes the next event.
    fn event(&mut self, event: Event<'_>);

    /// Whether the run is to go on. It is asked after each event and each finding.
    fn flow(&mut self) -> Flow {
        Flow::Continue
    }

    /// Whether [`Self::finding`] is to be called. The answer at the start of a document holds for all of it.
    fn wants_findings(&self) -> bool {
        false
    }

    /// Takes a repair that an author should know of. Findings do not come in step with the events.
    fn finding(&mut self, finding: Finding) {
        let _ = finding;
    }
}

impl<F: FnMut(Event<'_>)> Sink for F {
    #[inline]
    fn event(&mut self, event: Event<'_>) {
        self(event);
    }
}

/// What a [`Sink`] wants of the run.
#[derive(Debug, Default)]
pub enum Flow {
    /// The run goes on.
    #[default]
    Continue,
    /// The run ends at once, with no error. The elements that are open get no [`Event::End`].
    Stop,
    /// The run ends at once, with this in an [`Error::Sink`].
    Fail(Box<dyn std::error::Error + Send + Sync>),
}

/// A sink from a closure that can stop the run or fail it.
///
/// ```
/// use normalizer::{Event, Flow, presets::HTML5, steering};
///
/// let mut first_link = None;
/// HTML5.options().events("<a href=/1><a href=/2>", &mut steering(|event| match event {
///     Event::Start(link) if link.name() == "a" => {
///         first_link = link.attribute("href").map(String::from);
///         Flow::Stop
///     }
///     _ => Flow::Continue,
/// }))?;
/// assert_eq!(first_link.as_deref(), Some("/1"));
/// # Ok::<(), normalizer::Error>(())
/// ```
pub fn steering(on_event: impl FnMut(Event<'_>) -> Flow) -> impl Sink {
    struct Steering<F>(F, Flow);

    impl<F: FnMut(Event<'_>) -> Flow> Sink for Steering<F> {
        fn event(&mut self, event: Event<'_>) {
            self.1 = self.0(event);
        }

        fn flow(&mut self) -> Flow {
            std::mem::take(&mut self.1)
        }
    }

    Steering(on_event, Flow::Continue)
}

/// A [`Sink`] as the pipeline's consumer.
pub(super) struct Events<'s, S> {
    sink: &'s mut S,
    flow: Flow,
}

impl<'s, S: Sink> Events<'s, S> {
    /// Calls `run` with what a sink watches, and with the sink as a consumer. Returns whether the sink wants more.
    pub fn run(
        sink: &'s mut S,
        run: impl FnOnce(Status, &mut dyn Consumer) -> Result<(), Error>,
    ) -> Result<bool, Error> {
        let (watched, mut events) =
            (Status::LINTING.only_if(sink.wants_findings()), Self { sink, flow: Flow::Continue });
        let result = run(watched, &mut events);
        // The stages run a little ahead of the sink, and what they meet there no longer counts.
        match events.flow {
            Flow::Continue => result.map(|()| true),
            Flow::Stop => Ok(false),
            Flow::Fail(error) => Err(Error::Sink(error)),
        }
    }

    #[inline(always)]
    fn tell(&mut self, tell: impl FnOnce(&mut S)) {
        if let Flow::Continue = self.flow {
            tell(self.sink);
            match self.sink.flow() {
                Flow::Continue => {}
                end => self.flow = end,
            }
        }
    }
}

impl<S: Sink> Consumer for Events<'_, S> {
    #[inline(always)]
    fn event(&mut self, input: &Input<'_>, class: Class, item: Item<'_>) {
        Event::give(
            input,
            class,
            &item,
            #[inline(always)]
            |event| {
                self.tell(
                    #[inline(always)]
                    |sink| sink.event(event),
                )
            },
        );
    }

    fn usage(&self) -> Usage {
        Usage {
            refusal: (!matches!(self.flow, Flow::Continue)).then_some(Refusal::BySink),
            ..Usage::default()
        }
    }

    fn observer(&mut self) -> Option<&mut dyn Observer> {
        Some(self)
    }
}

impl<S: Sink> Observer for Events<'_, S> {
    fn finding(&mut self, finding: Finding) {
        self.tell(|sink| sink.finding(finding));
    }
}
