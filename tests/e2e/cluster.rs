//! NATS as it is run in production: clustered, encrypted, and with a user for each role.

const USERS: &str = include_str!("../../deploy/helm/tregua/files/nats-users.conf");

#[test]
fn the_shipped_nats_users_cover_every_subject_and_queue() {
    let source = include_str!("../../shared/bus/src/subjects.rs");
    let user = |role: &str| {
        let found = USERS.split("user: ").find(|user| user.starts_with(&format!("{role}\n")));
        found.unwrap_or_else(|| panic!("there is no user for {role}"))
    };
    let mut queues = 0;
    for declaration in source.split("::new(").skip(1) {
        let arguments = declaration.split(')').next().unwrap();
        // Another use of a subject that has a declaration of its own.
        if arguments.ends_with(".subject") {
            continue;
        }
        let names: Vec<_> = arguments.split('"').skip(1).step_by(2).collect();
        let subject = names.iter().find(|name| name.starts_with("tregua.")).unwrap();
        let lists = |line: &str| line.contains(&format!("\"{subject}\""));
        let (subscribes, publishes): (Vec<_>, Vec<_>) =
            USERS.lines().filter(|line| lists(line)).partition(|line| line.contains("subscribe:"));
        assert!(!publishes.is_empty(), "nobody may publish on {subject}");
        match names[..] {
            [role, _, stream] => {
                for right in [format!("MSG.NEXT.{stream}.{role}"), format!("$JS.ACK.{stream}.>")] {
                    assert!(user(role).contains(&right), "{role} lacks {right}");
                }
                queues += 1;
            }
            [role, _] => assert!(user(role).lines().any(lists), "{role} may not answer {subject}"),
            _ => assert!(!subscribes.is_empty(), "nobody may listen to {subject}"),
        }
    }
    assert_eq!(queues, source.matches("Queue::new(").count());
}

#[cfg(feature = "containers")]
mod in_containers {
    use std::time::Duration;

    use async_nats::{ConnectOptions, Event, jetstream};
    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
    use futures::future::join_all;
    use futures::{StreamExt, TryStreamExt};
    use nkeys::KeyPair;
    use serde_json::json;
    use testcontainers::ImageExt;
    use testcontainers::runners::AsyncRunner;
    use tokio::io::AsyncBufReadExt;
    use tregua_bus::Bus;
    use tregua_bus::subjects::INPUTS;
    use tregua_domain::SessionState;
    use tregua_sim::{Dispute, PATIENCE, Trade, World};

    use super::USERS;
    use crate::process::Process;
    use crate::rig::containers::{Container, nats, nats_address};
    use crate::rig::{ROLES, Rig};

    #[tokio::test(flavor = "multi_thread")]
    async fn disputes_survive_the_loss_of_one_of_three_nodes() {
        let network = format!("tregua-test-{}-nats", std::process::id());
        let names = ["a", "b", "c"].map(|node| format!("{network}-{node}"));
        let routes = names.each_ref().map(|name| format!("nats://{name}:6222"));
        let mut nodes = Vec::new();
        for name in &names {
            let cluster = format!("name: test, port: 6222, no_advertise: true, routes: {routes:?}");
            let node = nats(&format!("server_name: {name}\ncluster {{ {cluster} }}\n{}", users()));
            nodes
                .push(node.with_network(&network).with_container_name(name).start().await.unwrap());
        }
        let logs =
            nodes.iter().map(|node| Box::pin(logs(node, "JetStream cluster new metadata leader")));
        futures::future::select_all(logs).await;
        let addresses = join_all(nodes.iter().map(nats_address)).await.join(",");

        let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
        for role in ROLES {
            run_as(&mut rig, role, &addresses).await;
        }
        let mut disputes = join_all((0..5).map(|_| rig.greeted("USD"))).await;
        let session = connect_as("session", addresses.split(',').next().unwrap()).await;
        let inputs = jetstream::new(session).get_stream(INPUTS.route.stream).await.unwrap();
        assert_eq!(inputs.cached_info().config.num_replicas, 3);
        let leader = inputs.cached_info().cluster.clone().unwrap().leader.unwrap();

        // These are under way when the node that leads the busiest stream is killed.
        disputes.iter().for_each(asks_for_a_human);
        let opened: Vec<_> =
            (0..5).map(|_| rig.world.node.open(Trade::default()).unwrap()).collect();
        let lost = names.iter().position(|name| *name == leader).unwrap();
        nodes.remove(lost).rm().await.unwrap();

        for dispute in opened {
            tokio::try_join!(dispute.buyer.next(), dispute.seller.next()).unwrap();
            disputes.push(dispute);
        }
        disputes.extend(join_all((0..5).map(|_| rig.greeted("USD"))).await);
        disputes[5..].iter().for_each(asks_for_a_human);
        for dispute in &disputes {
            is_handed_off(&rig, dispute).await;
        }
    }

    #[tokio::test(flavor = "multi_thread")]
    async fn limited_roles_start_before_session_and_outlast_a_wipe() {
        let server = nats(&users()).start().await.unwrap();
        let address = nats_address(&server).await;
        let mut rig = Rig::prepare(World::start().await.unwrap(), "").await;
        for role in ROLES.into_iter().filter(|&role| role != "session").chain(["session"]) {
            run_as(&mut rig, role, &address).await;
        }
        let dispute = rig.greeted("USD").await;
        rig.rests_in(dispute.id, SessionState::AwaitingResponse).await;

        let admin = jetstream::new(connect_as("admin", &address).await);
        for stream in admin.stream_names().try_collect::<Vec<_>>().await.unwrap() {
            admin.delete_stream(stream).await.unwrap();
        }
        asks_for_a_human(&dispute);
        is_handed_off(&rig, &dispute).await;
        let log = String::from_utf8(server.stderr_to_vec().await.unwrap()).unwrap();
        assert!(!log.contains("Violation"), "{log}");
    }

    #[tokio::test]
    async fn the_classifier_may_not_send_listen_in_or_make_streams() {
        let server = nats(&users()).start().await.unwrap();
        let (refuse, mut refusals) = futures::channel::mpsc::unbounded();
        let options = ConnectOptions::with_user_and_password("classifier".into(), "test".into());
        let options = options.event_callback(move |event| {
            if let Event::ServerError(error) = event {
                let _ = refuse.unbounded_send(error.to_string().to_lowercase());
            }
            std::future::ready(())
        });
        let client = options.connect(nats_address(&server).await).await.unwrap();
        let mut is_refused = async |subject: &str| {
            let refusal = tokio::time::timeout(PATIENCE, refusals.next()).await.expect(subject);
            assert!(refusal.unwrap().contains(&subject.to_lowercase()), "{subject}");
        };
        for subject in [
            "tregua.jobs.send",
            "tregua.ask.permit",
            "$JS.API.STREAM.CREATE.COPY",
            "$JS.API.CONSUMER.MSG.NEXT.TREGUA_INPUTS.session",
        ] {
            client.publish(subject, "".into()).await.unwrap();
            is_refused(subject).await;
        }
        for subject in ["tregua.inputs", "tregua.ask.file", "_INBOX.session.>"] {
            let _subscription = client.subscribe(subject).await.unwrap();
            is_refused(subject).await;
        }
    }

    #[tokio::test]
    async fn a_url_names_a_private_authority_and_a_creds_file() {
        #[expect(deprecated, reason = "ring is the one provider in the tree")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let tls = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        let (accounts, creds) = accounts();
        let server =
            nats(&format!("tls {{ cert_file: /tls.crt, key_file: /tls.key }}\n{accounts}"))
                .with_copy_to("/tls.crt", tls.cert.pem().into_bytes())
                .with_copy_to("/tls.key", tls.signing_key.serialize_pem().into_bytes());
        let server = server.start().await.unwrap();
        let dir = tempfile::tempdir().unwrap();
        let [ca, creds] = [("ca", tls.cert.pem()), ("creds", creds)].map(|(name, text)| {
            std::fs::write(dir.path().join(name), text).unwrap();
            format!("{name}={}", dir.path().join(name).display())
        });

        let url = format!("tls://{}", nats_address(&server).await);
        Bus::connect(&format!("{url}?{ca}&{creds}")).await.unwrap();
        for (partial, cause) in [(&creds, "certificate"), (&ca, "authorization")] {
            let error = Bus::connect(&format!("{url}?{partial}")).await.err().unwrap().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }

    /// The shipped users, and `admin`, who may do anything. Every password is `test`.
    fn users() -> String {
        let variable = |role: &str| role.to_uppercase().replace('-', "_");
        let passwords = ROLES.map(|role| format!("TREGUA_{}_PASSWORD: test\n", variable(role)));
        passwords.concat() + &USERS.replace("users: [", "users: [\n{ user: admin, password: test }")
    }

    /// A server's settings for signed accounts, and a `.creds` file for one of their users.
    fn accounts() -> (String, String) {
        let token = |issuer: &KeyPair, subject: &KeyPair, mut nats: serde_json::Value| {
            nats["version"] = 2.into();
            let claims =
                json!({"iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats});
            let parts = [json!({"typ": "JWT", "alg": "ed25519-nkey"}), claims];
            let text = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
            format!(
                "{text}.{}",
                BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(text.as_bytes()).unwrap())
            )
        };
        let (operator, user) = (KeyPair::new_operator(), KeyPair::new_user());
        let (system, account) = (KeyPair::new_account(), KeyPair::new_account());
        let limits = json!({"subs": -1, "conn": -1, "data": -1, "payload": -1, "mem_storage": -1, "disk_storage": -1});
        let settings = format!(
            "operator: {:?}\nsystem_account: {system_key}\nresolver: MEMORY\n\
             resolver_preload {{ {system_key}: {:?}, {}: {:?} }}",
            token(&operator, &operator, json!({"type": "operator"})),
            token(&operator, &system, json!({"type": "account"})),
            account.public_key(),
            token(&operator, &account, json!({"type": "account", "limits": limits})),
            system_key = system.public_key(),
        );
        let block =
            |name, text| format!("-----BEGIN {name}-----\n{text}\n------END {name}------\n\n");
        let rights = json!({"type": "user", "subs": -1, "data": -1, "payload": -1});
        let creds = block("NATS USER JWT", token(&account, &user, rights))
            + &block("USER NKEY SEED", user.seed().unwrap());
        (settings, creds)
    }

    async fn logs(server: &Container, text: &str) {
        let mut lines = server.stderr(true).lines();
        let found = async { while !lines.next_line().await.unwrap().unwrap().contains(text) {} };
        tokio::time::timeout(PATIENCE, found).await.expect(text);
    }

    async fn run_as(rig: &mut Rig, role: &str, addresses: &str) {
        let mut command = rig.run_command(role);
        command.env("TREGUA_NATS_URL", format!("nats://{role}:test@{addresses}?role={role}"));
        rig.processes.push(Process::start(&mut command).await);
    }

    async fn connect_as(user: &str, address: &str) -> async_nats::Client {
        let options = ConnectOptions::with_user_and_password(user.into(), "test".into());
        let options = options.custom_inbox_prefix(format!("_INBOX.{user}"));
        options.connection_timeout(Duration::from_secs(30)).connect(address).await.unwrap()
    }

    fn asks_for_a_human(dispute: &Dispute) {
        dispute.buyer.say("I want to talk to a human").unwrap();
    }

    /// And each message came once.
    async fn is_handed_off(rig: &Rig, dispute: &Dispute) {
        rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
        let told = ["new", "mediating", "handed off: human_requested", "transcript"];
        assert_eq!(rig.subjects(dispute.id), told);
        assert_eq!((dispute.buyer.heard().len(), dispute.seller.heard().len()), (2, 2));
    }
}
