//! A stand-in LND: the gRPC calls that `mostrod` makes for a trade, and no others. It moves no
//! money, but records what the node does with each escrow.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bitcoin::hashes::{Hash, sha256};
use bitcoin::secp256k1::{Secp256k1, SecretKey};
use h2::RecvStream;
use h2::server::SendResponse;
use http::{HeaderMap, Request, Response};
use lightning_invoice::{Currency, InvoiceBuilder, PaymentSecret};
use prost::Message;
use prost::bytes::Bytes;
use rustls::pki_types::PrivateKeyDer;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

use crate::wire::{self, InvoiceState};

const NODE_KEY: [u8; 32] = [7; 32];

pub(crate) type PaymentHash = [u8; 32];

#[derive(Clone)]
pub(crate) struct Lnd {
    pub(crate) address: SocketAddr,
    escrows: watch::Sender<HashMap<PaymentHash, wire::Invoice>>,
}

/// The gRPC status that ends a call.
#[derive(Clone, Copy)]
enum Status {
    Ok = 0,
    NotFound = 5,
    Unimplemented = 12,
}

type Fallible<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

impl Lnd {
    /// Listens until the runtime ends. Writes `tls.cert` and `admin.macaroon` into `dir`.
    pub(crate) async fn start(dir: &Path) -> Lnd {
        let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
        std::fs::write(dir.join("tls.cert"), identity.cert.pem()).unwrap();
        std::fs::write(dir.join("admin.macaroon"), "unchecked").unwrap();
        let key = PrivateKeyDer::Pkcs8(identity.signing_key.serialize_der().into());
        #[expect(deprecated, reason = "ring is the one provider in the tree")]
        let mut tls = rustls::ServerConfig::builder()
            .with_no_client_auth()
            .with_single_cert(vec![identity.cert.der().clone()], key)
            .unwrap();
        tls.alpn_protocols = vec![b"h2".to_vec()];
        let tls = TlsAcceptor::from(Arc::new(tls));

        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let lnd = Lnd { address: listener.local_addr().unwrap(), escrows: Default::default() };
        let server = lnd.clone();
        tokio::spawn(async move {
            while let Ok((socket, _)) = listener.accept().await {
                tokio::spawn(server.clone().serve(tls.clone(), socket));
            }
        });
        lnd
    }

    /// Pays the one open hold invoice, as a seller's wallet would.
    pub(crate) fn fund_escrow(&self) -> PaymentHash {
        let is_open = |invoice: &wire::Invoice| invoice.state() == InvoiceState::Open;
        let open = self.escrows.borrow().clone().into_iter().find(|(_, invoice)| is_open(invoice));
        let (hash, _) = open.expect("an open hold invoice");
        self.update(hash, |invoice| invoice.set_state(InvoiceState::Accepted));
        hash
    }

    pub(crate) fn escrow(&self, hash: PaymentHash) -> wire::Invoice {
        self.escrows.borrow()[&hash].clone()
    }

    /// Waits until the node has settled or cancelled the escrow.
    pub(crate) async fn outcome(&self, hash: PaymentHash) -> InvoiceState {
        let mut escrows = self.escrows.subscribe();
        let ended = escrows.wait_for(|escrows| escrows[&hash].state() != InvoiceState::Accepted);
        let ended = tokio::time::timeout(tregua_sim::PATIENCE, ended).await;
        ended.expect("the escrow to end").unwrap()[&hash].state()
    }

    async fn serve(self, tls: TlsAcceptor, socket: TcpStream) -> Fallible<()> {
        socket.set_nodelay(true)?;
        let mut connection = h2::server::handshake(tls.accept(socket).await?).await?;
        while let Some(call) = connection.accept().await {
            let (request, response) = call?;
            tokio::spawn(self.clone().call(request, response));
        }
        Ok(())
    }

    /// gRPC's framing: a flag and a length before each message, and the status in the trailers.
    async fn call(
        self,
        mut request: Request<RecvStream>,
        mut response: SendResponse<Bytes>,
    ) -> Fallible<()> {
        let mut body = Vec::new();
        while let Some(chunk) = request.body_mut().data().await.transpose()? {
            request.body_mut().flow_control().release_capacity(chunk.len())?;
            body.extend(chunk);
        }
        let head = Response::builder().header("content-type", "application/grpc").body(())?;
        let mut stream = response.send_response(head, false)?;
        let send = |message: Vec<u8>| {
            let length = u32::try_from(message.len())?.to_be_bytes();
            Ok(stream.send_data([&[0][..], &length, &message].concat().into(), false)?)
        };
        let status = self.answer(request.uri().path(), &body[5..], send).await?;
        let mut trailers = HeaderMap::new();
        trailers.insert("grpc-status", (status as u16).into());
        Ok(stream.send_trailers(trailers)?)
    }

    async fn answer(
        &self,
        method: &str,
        request: &[u8],
        mut send: impl FnMut(Vec<u8>) -> Fallible<()>,
    ) -> Fallible<Status> {
        let reply = match method {
            "/lnrpc.Lightning/GetInfo" => info().encode_to_vec(),
            "/lnrpc.Lightning/ListChannels" | "/lnrpc.Lightning/ListPayments" => Vec::new(),
            "/lnrpc.Lightning/LookupInvoice" => {
                let hash = wire::InvoiceQuery::decode(request)?.r_hash[..].try_into()?;
                self.escrow(hash).encode_to_vec()
            }
            "/invoicesrpc.Invoices/AddHoldInvoice" => {
                let request = wire::AddHoldInvoice::decode(request)?;
                let hash = request.hash[..].try_into()?;
                self.update(hash, |invoice| invoice.set_state(InvoiceState::Open));
                wire::HoldInvoice { payment_request: invoice(hash, request.value) }.encode_to_vec()
            }
            "/invoicesrpc.Invoices/SubscribeSingleInvoice" => {
                let hash = wire::InvoiceQuery::decode(request)?.r_hash[..].try_into()?;
                let mut escrows = self.escrows.subscribe();
                loop {
                    let invoice = self.escrow(hash);
                    send(invoice.encode_to_vec())?;
                    if matches!(invoice.state(), InvoiceState::Settled | InvoiceState::Canceled) {
                        return Ok(Status::Ok);
                    }
                    escrows.wait_for(|escrows| escrows[&hash] != invoice).await?;
                }
            }
            "/invoicesrpc.Invoices/SettleInvoice" => {
                let preimage = wire::SettleInvoice::decode(request)?.preimage;
                self.update(sha256::Hash::hash(&preimage).to_byte_array(), |invoice| {
                    invoice.set_state(InvoiceState::Settled);
                    invoice.r_preimage = preimage;
                });
                Vec::new()
            }
            "/invoicesrpc.Invoices/CancelInvoice" => {
                let hash = wire::CancelInvoice::decode(request)?.payment_hash[..].try_into()?;
                self.update(hash, |invoice| invoice.set_state(InvoiceState::Canceled));
                Vec::new()
            }
            "/routerrpc.Router/SendPaymentV2" => {
                wire::Payment { status: wire::PAYMENT_SUCCEEDED }.encode_to_vec()
            }
            "/routerrpc.Router/TrackPaymentV2" => return Ok(Status::NotFound),
            _ => return Ok(Status::Unimplemented),
        };
        send(reply)?;
        Ok(Status::Ok)
    }

    fn update(&self, hash: PaymentHash, change: impl FnOnce(&mut wire::Invoice)) {
        self.escrows.send_modify(|escrows| change(escrows.entry(hash).or_default()));
    }
}

/// A signed regtest invoice, good for a day.
pub(crate) fn invoice(hash: PaymentHash, sats: u64) -> String {
    InvoiceBuilder::new(Currency::Regtest)
        .description(String::new())
        .payment_hash(sha256::Hash::from_byte_array(hash))
        .payment_secret(PaymentSecret(rand::random()))
        .amount_milli_satoshis(sats * 1000)
        .timestamp(SystemTime::now())
        .expiry_time(Duration::from_hours(24))
        .min_final_cltv_expiry_delta(18)
        .build_signed(|digest| Secp256k1::new().sign_ecdsa_recoverable(digest, &node_key()))
        .unwrap()
        .to_string()
}

fn info() -> wire::Info {
    wire::Info {
        identity_pubkey: node_key().public_key(&Secp256k1::new()).to_string(),
        synced_to_chain: true,
        synced_to_graph: true,
        // On mainnet the node would pay a development fee to an outside address.
        chains: vec![wire::Chain { network: "regtest".into() }],
    }
}

fn node_key() -> SecretKey {
    SecretKey::from_slice(&NODE_KEY).unwrap()
}
