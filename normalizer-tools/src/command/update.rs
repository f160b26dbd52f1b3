//! Replaces a file atomically, and only if its content changes.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::console::Failure;

/// A file system serves the syncs that wait together with one write to its journal.
pub const SYNCS_AT_ONCE: usize = 16;

/// A result that is written, and has yet to be synced and put in place.
pub struct Pending {
    pub update: Update,
    pub name: String,
}

impl Pending {
    /// Writes a whole content for a target, which messages call `name`.
    pub fn of(target: &Path, content: &[u8], name: String) -> Result<Self, Failure> {
        let written =
            Update::new(target, false).and_then(|mut update| update.write_all(content).map(|()| update));
        Ok(Self { update: written.map_err(|error| cannot_write(&name, &error))?, name })
    }

    pub fn commit(self) -> Result<(), Failure> {
        self.update.commit().map_err(|error| cannot_write(&self.name, &error))
    }
}

pub fn cannot_write(name: &str, error: &io::Error) -> Failure {
    Failure::about(name, format_args!("cannot write: {error}"))
}

/// The new content of a file. It is compared with the old as it arrives, and from the first difference
/// goes to a temporary file beside the target. Dropped without [`Update::commit`], it leaves no trace.
pub struct Update {
    target: PathBuf,
    old: Option<Metadata>,
    state: State,
    is_dry_run: bool,
}

enum State {
    /// All that was written equals the start of the old file, if there is one.
    Same(Option<BufReader<File>>),
    /// The temporary file, or no path for a pipe or device that is written directly.
    Writing(File, Option<TempPath>),
    /// A dry run has its answer.
    Differs,
}

impl Update {
    /// `target` must not be a symbolic link, or the link itself would be replaced.
    pub fn new(target: &Path, is_dry_run: bool) -> io::Result<Self> {
        let old = match fs::metadata(target) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            old => Some(old?),
        };
        let state = match &old {
            None => State::Same(None),
            Some(old) if old.is_file() => State::Same(Some(BufReader::new(File::open(target)?))),
            Some(_) => State::Writing(File::create(target)?, None),
        };
        Ok(Self { target: target.to_owned(), old, state, is_dry_run })
    }

    /// Whether the content written so far differs from the old as a whole.
    pub fn differs(&mut self) -> io::Result<bool> {
        match &mut self.state {
            State::Same(Some(old)) => Ok(!old.fill_buf()?.is_empty()),
            _ => Ok(true),
        }
    }

    /// Puts the new content in place, if it differs from the old.
    pub fn commit(mut self) -> io::Result<()> {
        if matches!(self.state, State::Same(_)) && self.differs()? {
            self.diverge()?;
        }
        if let State::Writing(file, Some(temporary)) = self.state {
            if let Some(old) = &self.old {
                keep_owner(&file, old);
                keep_attributes(&file, &self.target);
                file.set_permissions(old.permissions())?;
                // A file system may store the rename before the data, and a power cut would then leave neither
                // content. The folder needs no sync: a rename that is lost leaves the old file.
                match file.sync_all() {
                    // A file system that cannot sync at all says so in these ways.
                    Err(error)
                        if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => {}
                    synced => synced?,
                }
            }
            drop(file);
            temporary.persist(&self.target).map_err(|failed| failed.error)?;
        }
        Ok(())
    }

    /// Starts the temporary file with the part that was the same.
    fn diverge(&mut self) -> io::Result<()> {
        if self.is_dry_run {
            self.state = State::Differs;
            return Ok(());
        }
        let (mut file, temporary) = self.create_temporary()?;
        if let State::Same(Some(old)) = &mut self.state {
            let same = old.stream_position()?;
            old.rewind()?;
            io::copy(&mut old.take(same), &mut file)?;
        }
        self.state = State::Writing(file, Some(temporary));
        Ok(())
    }

    fn create_temporary(&self) -> io::Result<(File, TempPath)> {
        let folder = self.target.parent().unwrap_or(Path::new("."));
        let mut builder = tempfile::Builder::new();
        builder.prefix(".normalizer-").suffix(".tmp");
        // A replacement stays private until it has the old file's permissions. A new file has the usual ones.
        let create = || match self.old {
            Some(_) => builder.tempfile_in(folder),
            None => builder.make_in(folder, |path| File::create_new(path)),
        };
        let created = match create() {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                fs::create_dir_all(folder).and_then(|()| create())
            }
            created => created,
        };
        Ok(created?.into_parts())
    }
}

impl Write for Update {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.state {
            State::Writing(file, _) => return file.write(bytes),
            State::Differs => return Ok(bytes.len()),
            State::Same(None) => {}
            State::Same(Some(old)) => {
                let next = old.fill_buf()?;
                let count = next.len().min(bytes.len());
                if bytes.is_empty() || count > 0 && next[..count] == bytes[..count] {
                    old.consume(count);
                    return Ok(count);
                }
            }
        }
        self.diverge()?;
        self.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Only root may give a file away, and others only a group of their own, so a refusal is no error.
#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, fchown};
    let _ = fchown(file, Some(old.uid()), Some(old.gid())).or_else(|_| fchown(file, None, Some(old.gid())));
}

/// Access lists are among the extended attributes. Some others may be set only by root, or not at all.
#[cfg(unix)]
fn keep_attributes(file: &File, old: &Path) {
    use xattr::FileExt;
    for name in xattr::list(old).into_iter().flatten() {
        if let Ok(Some(value)) = xattr::get(old, &name) {
            let _ = file.set_xattr(name, &value);
        }
    }
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) {}

#[cfg(not(unix))]
fn keep_attributes(_: &File, _: &Path) {}
