//! A Slurm cluster of one node, on loopback and in a folder of its own.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

use crate::support::{Ran, eventually};

pub struct Cluster {
    folder: TempDir,
    daemons: Vec<Child>,
}

impl Cluster {
    pub fn start() -> Cluster {
        let mut cluster = Cluster { folder: tempfile::tempdir().unwrap(), daemons: Vec::new() };
        let here = cluster.folder.path().display().to_string();
        let user = Ran::from(Command::new("id").arg("-un").output().unwrap()).stdout;
        let free = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [controller, node] = free.map(|listener| listener.local_addr().unwrap().port());
        let configuration = format!(
            "ClusterName=test\nSlurmctldHost=localhost(127.0.0.1)\nSlurmctldPort={controller}\nSlurmdPort={node}\n\
             CommunicationParameters=NoInAddrAny,NoCtldInAddrAny\nAuthInfo=socket={here}/munge.socket\n\
             SlurmUser={user}SlurmdUser={user}StateSaveLocation={here}/state\nSlurmdSpoolDir={here}/spool\n\
             SlurmctldPidFile={here}/controller.pid\nSlurmdPidFile={here}/node.pid\nMailProg=/bin/true\n\
             ProctrackType=proctrack/linuxproc\nTaskPlugin=task/none\nMpiDefault=none\n\
             SelectType=select/cons_tres\nSelectTypeParameters=CR_CPU\nSlurmdParameters=config_overrides\n\
             SchedulerParameters=batch_sched_delay=0,sched_interval=1\nReturnToService=2\n\
             NodeName=localhost NodeAddr=127.0.0.1 CPUs=2\nPartitionName=all Nodes=ALL Default=YES\n"
        );
        std::fs::write(cluster.configuration(), configuration).unwrap();
        Ran::from(
            cluster
                .command("mungekey")
                .arg(format!("--keyfile={here}/munge.key"))
                .output()
                .unwrap(),
        )
        .exits(0);
        let files = ["socket", "key-file", "pid-file", "seed-file"];
        let files = files.map(|it| format!("--{it}={here}/munge.{}", it.trim_end_matches("-file")));
        cluster.spawn(
            "munged",
            &[&["--foreground".to_owned(), "--force".to_owned()], &files[..]].concat(),
        );
        eventually("munge listens", || {
            cluster.folder.path().join("munge.socket").exists().then_some(())
        });
        cluster.spawn("slurmctld", &["-D".to_owned()]);
        cluster.spawn("slurmd", &["-D".to_owned(), "-Nlocalhost".to_owned()]);
        eventually("the node is up", || {
            cluster.control(&["show", "nodes"]).stdout.contains("State=IDLE ").then_some(())
        });
        cluster
    }

    pub fn configuration(&self) -> PathBuf {
        self.folder.path().join("slurm.conf")
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("SLURM_CONF", self.configuration()).current_dir(self.folder.path());
        command
    }

    fn spawn(&mut self, program: &str, arguments: &[String]) {
        let log = std::fs::File::create(self.folder.path().join(format!("{program}.log"))).unwrap();
        let daemon =
            self.command(program).args(arguments).stdout(Stdio::null()).stderr(log).spawn();
        self.daemons.push(daemon.expect("the tests need Slurm and munge; `.ci/run` installs them"));
    }

    pub fn control(&self, arguments: &[&str]) -> Ran {
        self.command("scontrol").args(arguments).output().unwrap().into()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for log in ["munged.log", "slurmctld.log", "slurmd.log"] {
                eprintln!(
                    "{}",
                    std::fs::read_to_string(self.folder.path().join(log)).unwrap_or_default()
                );
            }
        }
        // A job that outlived its daemons would never end.
        let _ = self.command("scancel").arg("--partition=all").output();
        for _ in 0..100 {
            if self
                .command("squeue")
                .arg("--noheader")
                .output()
                .is_ok_and(|it| it.stdout.is_empty())
            {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
        for daemon in self.daemons.iter_mut().rev() {
            let _ = Command::new("kill").arg(daemon.id().to_string()).status();
            let _ = daemon.wait();
        }
    }
}
