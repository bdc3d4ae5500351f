-- A database that the session role owns and the console may only read. Run it with psql, as a superuser.
\set session_password `cat /run/secrets/session-password`
\set console_password `cat /run/secrets/console-password`

CREATE ROLE tregua_session LOGIN PASSWORD :'session_password';
CREATE ROLE tregua_console LOGIN PASSWORD :'console_password';
CREATE DATABASE tregua OWNER tregua_session;

\connect tregua
REVOKE ALL ON DATABASE tregua FROM PUBLIC;
GRANT CONNECT ON DATABASE tregua TO tregua_console;
ALTER DEFAULT PRIVILEGES FOR ROLE tregua_session GRANT SELECT ON TABLES TO tregua_console;
