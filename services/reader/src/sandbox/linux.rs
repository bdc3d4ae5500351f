//! Landlock hides the user's files, and seccomp leaves only the system calls that reading needs.
//! Neither needs a privilege, and both last through `exec`.

use std::collections::BTreeMap;
use std::env;
use std::error::Error;
use std::path::{Path, PathBuf};

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    path_beneath_rules,
};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

/// Where systems keep libraries and fonts.
const SYSTEM: &str = "/lib /lib64 /usr/lib /usr/lib64 /usr/local/lib /usr/share /usr/local/share/fonts \
    /etc/ld.so.cache /etc/fonts /var/cache/fontconfig /nix/store /home/linuxbrew/.linuxbrew/Cellar";

/// Where a tool keeps its own, beside its `bin` folder.
const BESIDE_BIN: &str = "lib lib64 share/tessdata share/poppler etc/fonts fonts";

/// There is none for a socket, a new process or thread, a signal, or a change to a file.
const SYSTEM_CALLS: &[libc::c_long] = &[
    libc::SYS_brk,
    libc::SYS_clock_gettime,
    libc::SYS_close,
    libc::SYS_execve,
    libc::SYS_exit,
    libc::SYS_exit_group,
    libc::SYS_faccessat,
    libc::SYS_faccessat2,
    libc::SYS_fstat,
    libc::SYS_fstatfs,
    libc::SYS_futex,
    libc::SYS_getcwd,
    libc::SYS_getdents64,
    libc::SYS_getegid,
    libc::SYS_geteuid,
    libc::SYS_getgid,
    libc::SYS_getpid,
    libc::SYS_getrandom,
    libc::SYS_gettid,
    libc::SYS_getuid,
    libc::SYS_lseek,
    libc::SYS_madvise,
    libc::SYS_mmap,
    libc::SYS_mprotect,
    libc::SYS_mremap,
    libc::SYS_munmap,
    libc::SYS_newfstatat,
    libc::SYS_pread64,
    libc::SYS_read,
    libc::SYS_readlinkat,
    libc::SYS_readv,
    libc::SYS_rt_sigaction,
    libc::SYS_rt_sigprocmask,
    libc::SYS_rt_sigreturn,
    libc::SYS_sched_getaffinity,
    libc::SYS_set_robust_list,
    libc::SYS_set_tid_address,
    libc::SYS_sigaltstack,
    libc::SYS_statx,
    libc::SYS_sysinfo,
    libc::SYS_uname,
    libc::SYS_write,
    libc::SYS_writev,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_access,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_arch_prctl,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lstat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_readlink,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_stat,
];

/// From here on the process may read only `program` and what it needs to run.
pub(super) fn confine(program: Option<&Path>) -> Result<(), Box<dyn Error>> {
    // On a kernel without Landlock this does nothing, and `doctor` says so.
    Ruleset::default()
        .handle_access(AccessFs::from_all(ABI::V3))?
        .create()?
        .add_rules(path_beneath_rules(
            program.map(needs).unwrap_or_default(),
            AccessFs::from_read(ABI::V3),
        ))?
        .restrict_self()?;
    Ok(seccompiler::apply_filter(&filter()?)?)
}

pub(crate) fn hides_files() -> bool {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset.handle_access(AccessFs::ReadFile).and_then(Ruleset::create).is_ok()
}

fn needs(program: &Path) -> Vec<PathBuf> {
    let prefix = program.ancestors().nth(2).unwrap_or(program);
    let own = BESIDE_BIN.split_whitespace().map(|folder| prefix.join(folder));
    let named = ["LD_LIBRARY_PATH", "TESSDATA_PREFIX"].into_iter().filter_map(env::var_os);
    let system = SYSTEM.split_whitespace().map(PathBuf::from);
    system.chain(own).chain(named.map(PathBuf::from)).chain([program.into()]).collect()
}

fn filter() -> Result<BpfProgram, Box<dyn Error>> {
    let only_if = |argument: u8, test: SeccompCmpOp, value: libc::c_int| {
        let condition =
            SeccompCondition::new(argument, SeccompCmpArgLen::Dword, test, value as u64)?;
        SeccompRule::new(vec![condition])
    };
    let writing = (libc::O_ACCMODE | libc::O_CREAT | libc::O_TRUNC) as u64;
    let to_read = |flags: u8| only_if(flags, SeccompCmpOp::MaskedEq(writing), libc::O_RDONLY);

    let mut allowed: BTreeMap<_, _> = SYSTEM_CALLS.iter().map(|&call| (call, vec![])).collect();
    allowed.insert(libc::SYS_openat, vec![to_read(2)?]);
    #[cfg(target_arch = "x86_64")]
    allowed.insert(libc::SYS_open, vec![to_read(1)?]);
    // The later commands can send signals and take locks.
    allowed.insert(libc::SYS_fcntl, vec![only_if(1, SeccompCmpOp::Le, libc::F_GETFL)?]);
    // Its own limits, and no other process's.
    allowed.insert(libc::SYS_prlimit64, vec![only_if(0, SeccompCmpOp::Eq, 0)?]);

    // Libraries take this error to mean an old kernel, and do without the call.
    let refuse = SeccompAction::Errno(libc::ENOSYS as u32);
    let machine = env::consts::ARCH.try_into()?;
    Ok(SeccompFilter::new(allowed, refuse, SeccompAction::Allow, machine)?.try_into()?)
}
