//! An output that appears whole or not at all.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{At, Result};

/// A hidden folder beside the target, so that one rename puts the output there. Dropping it removes it.
#[derive(Debug)]
pub(super) struct Staging {
    folder: TempDir,
    target: PathBuf,
}

impl Staging {
    pub(super) fn beside(path: &Path) -> Result<Self> {
        let target = path
            .canonicalize()
            .or_else(|_| resolved_in_new_folder(path))?;
        let folder = TempDir::with_prefix_in(".kfind-unfinished-", parent(&target)?).at(path)?;
        Ok(Self { folder, target })
    }

    /// An absolute path without links.
    pub(super) fn target(&self) -> &Path {
        &self.target
    }

    /// A place for one of the output's parts.
    pub(super) fn part(&self, number: usize) -> PathBuf {
        self.folder.path().join(format!("{number}.part"))
    }

    /// Where the file or folder must be for [`commit`](Self::commit).
    pub(super) fn finished(&self) -> PathBuf {
        self.folder.path().join("finished")
    }

    pub(super) fn commit(self) -> Result<()> {
        fs::rename(self.finished(), &self.target).at(&self.target)
    }
}

pub(super) fn parent(path: &Path) -> Result<&Path> {
    path.parent().ok_or("this path is in no folder").at(path)
}

/// `canonicalize` for a path that does not exist yet. Its folder is made if need be.
fn resolved_in_new_folder(path: &Path) -> Result<PathBuf> {
    let path = std::path::absolute(path).at(path)?;
    let (folder, name) = (parent(&path)?, path.file_name().unwrap_or_default());
    fs::create_dir_all(folder).at(folder)?;
    Ok(folder.canonicalize().at(folder)?.join(name))
}
