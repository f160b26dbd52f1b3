//! Works on many threads and delivers in order, with bounded memory.

use std::collections::{BTreeMap, VecDeque};
use std::ops::ControlFlow;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

/// Bounds on what has been read and not yet delivered. An item may be an open file, so its count stays well
/// under the usual limit of 1,024.
const MAX_ITEMS: usize = 256;
const MAX_BYTES: usize = 16 << 20;

/// Something whose memory counts towards the bound on work in flight.
pub trait Weight {
    /// Roughly how many bytes it holds.
    fn weight(&self) -> usize;
}

/// Calls `work` for each item on up to `threads` threads, and `deliver` for the results in the items' order,
/// until it breaks. The calling thread reads the items, at most 256 of them or 16 MiB ahead of delivery.
pub fn map_in_order<T: Weight + Send, R: Weight + Send>(
    items: impl Iterator<Item = T>,
    threads: usize,
    work: impl Fn(T) -> R + Sync,
    mut deliver: impl FnMut(R) -> ControlFlow<()> + Send,
) {
    let mut items = items.fuse();
    let Some(first) = items.next() else { return };
    let second = if threads > 1 { items.next() } else { None };
    if second.is_none() {
        let _ = [first].into_iter().chain(items).try_for_each(|item| deliver(work(item)));
        return;
    }
    let pool = Pool::new();
    let deliver = Mutex::new(deliver);
    thread::scope(|scope| {
        let _stop = StopOnPanic(&pool);
        for (number, item) in [first].into_iter().chain(second).chain(items).enumerate() {
            if number < threads {
                scope.spawn(|| pool.serve(&work, &deliver));
            }
            if pool.submit(number, item).is_break() {
                break;
            }
        }
        lock(&pool.state).all_read = true;
        pool.has_work.notify_all();
    });
}

struct Pool<T, R> {
    state: Mutex<State<T, R>>,
    has_work: Condvar,
    has_room: Condvar,
}

struct State<T, R> {
    queue: VecDeque<(usize, T)>,
    done: BTreeMap<usize, R>,
    /// The number of the result to deliver next. It moves on only after a delivery, so two never overlap.
    next: usize,
    items: usize,
    bytes: usize,
    idle_workers: usize,
    reader_waits: bool,
    all_read: bool,
    stopped: bool,
}

impl<T, R> State<T, R> {
    fn is_below(&self, share: usize) -> bool {
        self.items < MAX_ITEMS / share && self.bytes < MAX_BYTES / share
    }
}

impl<T: Weight, R: Weight> Pool<T, R> {
    fn new() -> Self {
        let state = State {
            queue: VecDeque::new(),
            done: BTreeMap::new(),
            next: 0,
            items: 0,
            bytes: 0,
            idle_workers: 0,
            reader_waits: false,
            all_read: false,
            stopped: false,
        };
        Self { state: Mutex::new(state), has_work: Condvar::new(), has_room: Condvar::new() }
    }

    fn submit(&self, number: usize, item: T) -> ControlFlow<()> {
        let mut state = lock(&self.state);
        state.items += 1;
        state.bytes += item.weight();
        state.queue.push_back((number, item));
        if state.idle_workers > 0 {
            self.has_work.notify_one();
        }
        // The reader sleeps until half the room is free, so that it wakes seldom.
        state.reader_waits = !state.is_below(1);
        while state.reader_waits && !state.stopped {
            state = self.has_room.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        if state.stopped { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }

    fn serve(&self, work: impl Fn(T) -> R, deliver: &Mutex<impl FnMut(R) -> ControlFlow<()>>) {
        let _stop = StopOnPanic(self);
        while let Some((number, item)) = self.take() {
            let weight = item.weight();
            let result = work(item);
            let mut state = lock(&self.state);
            state.bytes = state.bytes - weight + result.weight();
            state.done.insert(number, result);
            while let State { done, next, stopped: false, .. } = &mut *state
                && let Some(result) = done.remove(next)
            {
                drop(state);
                let weight = result.weight();
                if lock(deliver)(result).is_break() {
                    return self.stop();
                }
                state = lock(&self.state);
                state.next += 1;
                state.items -= 1;
                state.bytes -= weight;
                if state.reader_waits && state.is_below(2) {
                    state.reader_waits = false;
                    self.has_room.notify_one();
                }
                if state.idle_workers > 0 && !state.queue.is_empty() {
                    self.has_work.notify_all();
                }
            }
        }
    }

    fn take(&self) -> Option<(usize, T)> {
        let mut state = lock(&self.state);
        while !(state.stopped || state.all_read && state.queue.is_empty()) {
            // A file weighs nothing until it is read, so behind one slow item results could pile up.
            let may_start = state.bytes < 2 * MAX_BYTES || state.done.is_empty();
            if may_start && let Some(item) = state.queue.pop_front() {
                return Some(item);
            }
            state.idle_workers += 1;
            state = self.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
            state.idle_workers -= 1;
        }
        self.has_work.notify_all();
        None
    }
}

impl<T, R> Pool<T, R> {
    fn stop(&self) {
        lock(&self.state).stopped = true;
        self.has_work.notify_all();
        self.has_room.notify_all();
    }
}

/// Without it, the other threads would wait for ever for the one that panicked.
struct StopOnPanic<'a, T, R>(&'a Pool<T, R>);

impl<T, R> Drop for StopOnPanic<'_, T, R> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.stop();
        }
    }
}

/// Bounds how many threads are in one part of their work.
pub struct Seats {
    free: Mutex<usize>,
    has_free: Condvar,
}

impl Seats {
    pub fn new(count: usize) -> Self {
        Self { free: Mutex::new(count), has_free: Condvar::new() }
    }

    /// Waits for a seat, and keeps it while `work` runs.
    pub fn with_one<T>(&self, work: impl FnOnce() -> T) -> T {
        *self
            .has_free
            .wait_while(lock(&self.free), |free| *free == 0)
            .unwrap_or_else(PoisonError::into_inner) -= 1;
        let _seat = Seat(self);
        work()
    }
}

/// It is given back on a panic too, so that the other threads can end.
struct Seat<'a>(&'a Seats);

impl Drop for Seat<'_> {
    fn drop(&mut self) {
        *lock(&self.0.free) += 1;
        self.0.has_free.notify_one();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

    use super::*;

    struct Item {
        number: usize,
        bytes: usize,
    }

    impl Weight for Item {
        fn weight(&self) -> usize {
            self.bytes
        }
    }

    #[test]
    fn no_more_threads_work_than_there_are_seats() {
        let (seats, working) = (Seats::new(2), AtomicUsize::new(0));
        let work = || {
            assert!(working.fetch_add(1, SeqCst) < 2);
            thread::sleep(std::time::Duration::from_millis(5));
            working.fetch_sub(1, SeqCst);
        };
        thread::scope(|scope| {
            for _ in 0..8 {
                scope.spawn(|| seats.with_one(work));
            }
        });
    }

    #[test]
    fn results_keep_their_order_and_work_runs_a_bounded_way_ahead() {
        const THREADS: usize = 4;
        // The weight of an item, that of its result, and how many may be started and not delivered.
        let cases = [(0, 0, MAX_ITEMS), (MAX_BYTES / 8, MAX_BYTES / 8, 8), (0, MAX_BYTES, 2 + THREADS)];
        for (item, result, most) in cases {
            let (started, mut delivered) = (AtomicUsize::new(0), 0);
            let work = |Item { number, .. }| {
                started.fetch_add(1, SeqCst);
                if number % 500 == 0 {
                    thread::sleep(std::time::Duration::from_millis(20));
                }
                Item { number, bytes: result }
            };
            map_in_order((0..).map(|number| Item { number, bytes: item }), THREADS, work, |done| {
                assert_eq!(done.number, delivered);
                assert!(started.load(SeqCst) - delivered <= most, "{item} {result}");
                delivered += 1;
                if delivered == 2000 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
            });
            assert_eq!(delivered, 2000);
        }
    }
}
