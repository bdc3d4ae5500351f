"""What each payment method prints. Choices are split by "|"; see content.fill for the id patterns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Method:
    name: str
    language: str
    currency: str
    money: str  # how 1234.56 is written
    span: tuple[int, int]
    references: tuple[tuple[str, str], ...]  # labels and patterns, the tracing one first
    account: tuple[str, str]
    extra: tuple[str, str]
    utc_offset: int = 0


SPEI = Method(
    "SPEI",
    "es",
    "MXN",
    "$1,234.56|$ 1,234.56 MXN|$1,234.56 M.N.",
    (300, 19000),
    (
        (
            "Clave de rastreo",
            (
                "MBAN0100{d:%y%m%d}##########|{d:%Y%m%d}40###@@@@0000#########|CPO############"
                "|NU3?????????????????????????|085##############4"
            ),
        ),
        ("Referencia numérica|Folio|Folio de operación", "#######"),
    ),
    ("CLABE|Cuenta destino", "6#9180############|****####"),
    ("RFC", "XAXX010101000"),
)
PAGO_MOVIL = Method(
    "Pago Móvil",
    "es",
    "VES",
    "Bs. 1.234,56|1.234,56 Bs|Bs 1.234,56",
    (900, 48000),
    (("Referencia|Operación|Nro. de referencia", "00##########|########|############"),),
    ("Teléfono|Número celular", "0414-555####|0412555####"),
    ("Cédula|Identificación", "V-00######"),
)
NEQUI = Method(
    "Nequi",
    "es",
    "COP",
    "$ 1.234,56|$ 1.234",
    (40000, 950000),
    (("Referencia", "M########"),),
    ("Número Nequi", "300 555 ####"),
    ("Documento", "CC 1.000.###.###"),
)
COLOMBIA = Method(
    "Transferencia",
    "es",
    "COP",
    "$ 1.234|$1.234",
    (60000, 2400000),
    (("Comprobante No.|Número de aprobación", "0000######"),),
    ("Cuenta de ahorros", "###-######-##"),
    ("NIT", "900.###.###-#"),
)
CVU = Method(
    "Mercado Pago",
    "es",
    "ARS",
    "$ 1.234|$ 1.234,56",
    (12000, 480000),
    (
        ("Número de operación", "1###########"),
        ("Código de identificación", "??????????????????????"),
    ),
    ("CVU", "00000031000###########"),
    ("CUIT/CUIL", "20-00######-#"),
)
TRANSFERMOVIL = Method(
    "Transfermóvil",
    "es",
    "CUP",
    "1234.56 CUP",
    (1500, 42000),
    (("Nro. Transaccion", "KW60?????????|MM60?????????"),),
    ("Beneficiario", "9200XXXXXXXX####"),
    ("Ordenante", "9200XXXXXXXX####"),
)
ENZONA = Method(
    "EnZona",
    "es",
    "CUP",
    "$ 1,234.56 CUP|1234.56 CUP",
    (1500, 30000),
    (("No. de operación", "~~~~~~~~~~~~"),),
    ("Tarjeta", "9200 **** **** ####"),
    ("Móvil", "+53 5555####"),
)
YAPE = Method(
    "Yape",
    "es",
    "PEN",
    "S/ 1,234|S/ 1,234.56",
    (35, 500),
    (("Nro. de operación", "########"),),
    ("Nro. de celular", "*** *** ###"),
    ("Código de seguridad", "# # #"),
)
SEPA_ES = Method(
    "SEPA",
    "es",
    "EUR",
    "1.234,56 €|1.234,56 EUR",
    (60, 2600),
    (("Referencia|Referencia de la operación", "{d:%Y%m%d}-????????|TRF##############"),),
    ("IBAN", "ES00 9999 #### #### #### ####"),
    ("NIF", "***####**"),
)
PIX = Method(
    "Pix",
    "pt",
    "BRL",
    "R$ 1.234,56",
    (50, 4200),
    (
        (
            "ID da transação|ID/Transação|Identificador|EndToEndId",
            "E99######{u:%Y%m%d%H%M}^^^^^^^^^^^",
        ),
    ),
    ("Chave Pix", "+55 11 95555-####|~~~~~~~~-~~~~-4~~~-a~~~-~~~~~~~~~~~~"),
    ("CPF", "***.###.###-**"),
    -3,
)
PIX_BANK = Method(
    "Pix",
    "pt",
    "BRL",
    "R$ 1.234,56|R$1.234,56",
    (200, 13000),
    (*PIX.references, ("Autenticação|Número de controle", "?.???.???.???.???|#########")),
    ("Agência/Conta", "#### / ######-#"),
    ("CNPJ", "00.###.###/0001-##"),
    -3,
)
SEPA_PT = Method(
    "SEPA",
    "pt",
    "EUR",
    "1 234,56 €",
    (1000, 2400),
    (("N.º da operação", "##########"),),
    ("IBAN", "PT00 9999 #### #### #### #### #"),
    ("NIF", "999 ### ###"),
)
ZELLE = Method(
    "Zelle",
    "en",
    "USD",
    "$1,234.56",
    (40, 1900),
    (("Confirmation number|Confirmation #|Confirmation", "~~~~~~~~~|@@@##???????|###########"),),
    ("Enrolled as", "(202) 555-01##"),
    ("Pay from", "Checking ...####"),
)
SEPA_EN = Method(
    "SEPA",
    "en",
    "EUR",
    "EUR 1,234.56|€1,234.56|1.234,56 EUR",
    (80, 3200),
    (
        ("End-to-end ID|End-to-end reference", "E2E-{d:%Y%m%d}-????????|????????????????????????"),
        ("Order number", "########"),
    ),
    ("IBAN", "DE00 9999 #### #### #### ##"),
    ("BIC", "XMPLDEFFXXX"),
)
REVOLUT = Method(
    "Revolut",
    "en",
    "EUR",
    "€1,234.56|€1,234",
    (40, 1500),
    (("Transaction ID", "~~~~~~~~-~~~~-a~~~-~~~~-~~~~~~~~~~~~"),),
    ("IBAN", "LT00 9999 #### #### ####"),
    ("Phone", "+44 7700 900###"),
)
WISE = Method(
    "Wise",
    "en",
    "GBP",
    "1,234.56 GBP",
    (60, 1800),
    (("Transfer number", "1#########"),),
    ("Account number", "########"),
    ("Sort code", "00-##-##"),
)
MPESA = Method(
    "M-Pesa",
    "en",
    "KES",
    "Ksh1,234.56",
    (900, 38000),
    (("Code", "U@@#??????"),),
    ("Phone", "0700000###"),
    ("Till", "######"),
)
