-- A database that the session role owns and the console may only read. Run it with psql, as a
-- superuser or as a user who may create roles and databases. Each password comes from its variable,
-- or else from the file where compose and the chart put it.
\set ON_ERROR_STOP on
\set session_password `printenv TREGUA_POSTGRES_SESSION_PASSWORD || cat /run/secrets/session-password 2>/dev/null || true`
\set console_password `printenv TREGUA_POSTGRES_CONSOLE_PASSWORD || cat /run/secrets/console-password 2>/dev/null || true`

-- CREATE DATABASE cannot be part of a transaction, so what would stop it is checked first.
SELECT :'session_password' !~ '\S' OR :'console_password' !~ '\S' AS lacks_password,
       EXISTS (SELECT FROM pg_database WHERE datname = 'tregua') AS has_database,
       rolsuper AS is_superuser, NOT (rolsuper OR rolcreatedb) AS lacks_right
FROM pg_roles WHERE rolname = current_user \gset
\if :lacks_password
  DO $$ BEGIN RAISE 'set TREGUA_POSTGRES_SESSION_PASSWORD and TREGUA_POSTGRES_CONSOLE_PASSWORD'; END $$;
\elif :has_database
  DO $$ BEGIN RAISE 'the database tregua already exists'; END $$;
\elif :lacks_right
  DO $$ BEGIN RAISE 'this user may not create a database'; END $$;
\endif

BEGIN;
CREATE ROLE tregua_session LOGIN PASSWORD :'session_password';
CREATE ROLE tregua_console LOGIN PASSWORD :'console_password';
\if :is_superuser
\else
  GRANT tregua_session TO CURRENT_USER;
\endif
COMMIT;
CREATE DATABASE tregua OWNER tregua_session;

\connect tregua
REVOKE ALL ON DATABASE tregua FROM PUBLIC;
GRANT CONNECT ON DATABASE tregua TO tregua_console;
ALTER DEFAULT PRIVILEGES FOR ROLE tregua_session GRANT SELECT ON TABLES TO tregua_console;
